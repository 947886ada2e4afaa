"""A baseline as a gate: red exactly when a change has made something worse."""
import json

import pytest

from harness import mpirun, needs_4_1_4, needs_cmake
from program_pairs import EDITS, check_pair

PROGRAM = """#include <mpi.h>
static int build(MPI_Comm *result)
{
    MPI_Comm outer;
    int error = MPI_Comm_dup(MPI_COMM_SELF, &outer);
    if (error)
        return error;
    error = MPI_Comm_split(outer, 0, 0, result);
    if (error) {
        ON_ERROR
        return error;
    }
    MORE
    MPI_Comm_free(&outer);
    return 0;
}
int main(int argc, char **argv)
{
    MPI_Comm result;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (!build(&result))
        MPI_Comm_free(&result);
    return MPI_Finalize();
}
"""
TIDY, CRASH = "MPI_Comm_free(&outer);", "*(volatile int *)0 = 0;"


def sweep(user, *flags, on_error="", more="", name="build", **options):
    user.write(
        "app.c", PROGRAM.replace("ON_ERROR", on_error).replace("MORE", more).replace("build(", f"{name}(")
    )
    user.shell("mpicc", "-g", "app.c", "-o", "app")
    calls = [] if "--calls" in flags else ["--calls", "MPI_Comm_dup,MPI_Comm_split,MPI_Barrier"]
    return user.commfault(
        "sweep", "--sites", "mpi_call", *calls, *flags, "--", *mpirun(1, "./app"), **options
    )


def changes(result):
    return sorted((d["change"], d["kind"]) for d in result.defects + result.report.get("gone_defects", []))


@pytest.mark.parametrize("seed", range(2 * len(EDITS)))
def test_one_edit_of_a_random_project(user, seed):
    check_pair(user, seed)


@pytest.mark.parametrize("baseline", ["before", "small.json"])
def test_an_added_point_can_be_worse_and_a_renamed_one_is_not(user, baseline):
    sweep(user, "--write-baseline", "small.json", output="before")
    against = ["--baseline", baseline]
    assert changes(sweep(user, *against, name="assemble")) == [("unchanged", "leak")]
    careful = "if (MPI_Barrier(outer)) return MPI_Comm_free(result) + MPI_Comm_free(&outer) + 1;"
    assert sweep(user, *against, more=careful).status == 0
    careless = sweep(user, *against, more="if (MPI_Barrier(outer)) return MPI_Comm_free(result) + 1;")
    assert (careless.status, changes(careless)) == (1, [("grown", "leak")])
    assert changes(sweep(user, *against, on_error=TIDY)) == [("fixed", "leak")]


@pytest.mark.parametrize("baseline", ["before", "small.json"])
def test_a_point_that_the_baseline_skipped_is_not_compared(user, baseline):
    sweep(user, "--calls", "MPI_Comm_dup", "--write-baseline", "small.json", output="before")
    result = sweep(user, "--baseline", baseline)
    assert (result.status, changes(result)) == (0, [("not-compared", "leak")])


@pytest.mark.parametrize("baseline", ["before", "small.json"])
def test_what_a_crash_has_hidden_is_uncovered_and_a_new_crash_is_not(user, baseline):
    sweep(user, "--write-baseline", "small.json", on_error=CRASH, output="before")
    result = sweep(user, "--baseline", baseline)
    assert (result.status, changes(result)) == (0, [("fixed", "crash"), ("uncovered", "leak")])
    worse = sweep(user, "--baseline", "commfault-out/report.json", on_error=CRASH, output="again")
    assert (worse.status, changes(worse)) == (1, [("new", "crash"), ("not-compared", "leak")])


def test_the_small_baseline_is_short_and_renewed_by_the_command_that_the_report_gives(user):
    sweep(user, "--write-baseline", "small.json")
    text = (user.folder / "small.json").read_text()
    assert len(text.splitlines()) <= 10 and str(user.folder) not in text and json.loads(text)["defects"]
    user.write("small.json", "\ufeff" + text.replace("\n", "\r\n"))
    fixed = sweep(user, "--baseline", "small.json", on_error=TIDY)
    user.shell("sh", "-c", fixed.out.split("renew the baseline with: ")[1].splitlines()[0])
    assert changes(sweep(user, "--baseline", "small.json")) == [("new", "leak")]
    refused = user.commfault("report", "commfault-out", "--write-baseline", "app.c")
    assert refused.status == 2 and (user.folder / "app.c").read_text().startswith("#include")


@needs_cmake
def test_ctest_says_what_is_fixed_and_forgets_removed_tests(user, program):
    def ctest(tests, baseline=""):
        lines = ["cmake_minimum_required(VERSION 3.19)", "project(p NONE)", "enable_testing()"]
        lines += [f"add_test(NAME {name} COMMAND {' '.join(map(str, job))})" for name, job in tests.items()]
        lines += ["find_package(commfault REQUIRED)", f"commfault_check_tests({baseline})"]
        user.write("CMakeLists.txt", "\n".join(lines))
        user.shell("cmake", "-S", ".", "-B", "build")
        return user.shell("ctest", "--test-dir", "build", "--verbose").stdout

    leaky, tidy = mpirun(1, program("forgetful.c"), "info"), mpirun(1, program("correct.c"), "groups")
    ctest({"kept": leaky, "removed": mpirun(1, program("forgetful.c"), "communicator"), "other": leaky})
    user.shell("sh", "-c", "commfault report build/commfault-out/* --write-baseline known.json")
    log = ctest({"kept": tidy, "other": leaky}, "BASELINE known.json")
    assert "100% tests passed" in log and log.count("Fixed since the baseline: 1 defect") == 1, log
    user.shell("sh", "-c", log.split("renew the baseline with: ")[1].splitlines()[0])
    renewed = json.loads((user.folder / "known.json").read_text())
    assert ([run["id"] for run in renewed["runs"]], len(renewed["defects"])) == (["kept", "other"], 1)


@needs_4_1_4
def test_an_audit_is_green_against_itself_however_it_is_cut(user):
    flags = ["audit", "--calls", "MPI_Cart_sub,MPI_Comm_split,MPI_Win_allocate_shared"]
    user.commfault(*flags, "--write-baseline", "small.json", output="before")
    for cut in [
        ["--calls", "MPI_Cart_sub"],
        ["--np", 3],
        ["--shard", "1/3"],
        ["--sites", "message", "--repeats"],
    ]:
        result = user.commfault(*flags, *cut, "--baseline", "before")
        assert result.status in (0, 3) and {change for change, _ in changes(result)} <= {
            "unchanged",
            "not-compared",
        }, result
        assert "Worse" not in user.render("text", "commfault-out", "--baseline", "small.json")


def test_allocations_are_the_same_points_in_every_run(user):
    flags = ["audit", "--np", 3, "--sites", "alloc", "--calls", "MPI_Comm_dup:attributes"]
    user.commfault(*flags, output="before")
    assert user.commfault(*flags, "--baseline", "before").status == 0


def test_a_campaign_of_another_release_is_refused_by_its_name(user):
    flags = ["audit", "--np", 1, "--calls", "MPI_Comm_dup:self", "--sites", "comm_set"]
    version = user.commfault(*flags).report["commfault_version"]
    journal = user.folder / "commfault-out/commfault-journal.jsonl"
    journal.write_text(journal.read_text().replace(f'"release":"{version}",', "").replace(version, "0.2.0"))
    result = user.commfault(*flags, "--resume")
    assert result.status == 2 and "begun by commfault 0.2.0" in result.err
