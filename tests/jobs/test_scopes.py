"""commfault.h: scopes, rules and checks inside a program."""
import pytest

from harness import IS_5, PROGRAMS, ROOT, marked_line, mpirun


@pytest.fixture
def scopes(program):
    return lambda *words: mpirun(2, program("scopes.c", f"-I{ROOT}"), *words)


def outcomes(result):
    return {name: scenario["outcome"] for name, scenario in result.scenarios.items()}


def test_each_scope_answers_for_what_was_born_in_it(user, scopes):
    result = user.run(scopes("table"))
    assert "tidy: 0\nleaks: 1\nleaks too: 1\nhands on: 1\n" in result.out
    assert outcomes(result) == {
        "tidy": "clean",
        "leaks": "findings",
        "leaks too": "findings",
        "hands on": "clean",
    }
    assert [(f["scope"], f["count"], f["ordinals"]) for f in result.findings] == [
        ("leaks", 2, [2]),
        ("leaks too", 2, [3]),
    ]
    assert result.status == 1 and result.defect["line"] == marked_line("scopes.c", "duplicate")


def test_scopes_nest_and_serve_a_job_that_is_preloaded_by_hand(user, scopes):
    job = user.shell(*user.preloaded("out", 2, *scopes("nested")[-2:]))
    assert "inner: 1\nouter: 2\nnone: 0\n" in job.stdout
    found = {(finding["scope"], finding["class"]) for finding in user.report("out").findings}
    assert found == {("inner", "group"), ("outer", "request")}


@pytest.mark.parametrize(
    "build",
    ["gcc -std=c99 -pedantic -fno-pie -no-pie", "clang -fno-pie -no-pie", "g++ -x c++", "clang++ -x c++ -O2"],
)
def test_the_header_needs_no_library_and_is_idle_without_the_shim(user, build):
    user.write(
        "tiny.c",
        '#include <commfault.h>\nint main(void) { return commfault_begin("a") + 2 * commfault_end(); }\n',
    )
    flags = ["-Wall", "-Wextra", "-Werror", f"-I{user.prefix}/include"]
    built = user.shell(*build.split(), *flags, "tiny.c", "-o", "tiny")
    assert built.returncode == 0, built.stderr
    shim = user.shell("commfault", "--shim-path").stdout.strip()
    assert [user.shell("./tiny", env={"LD_PRELOAD": path}).returncode for path in (None, shim)] == [0, 1]


def test_rules_last_until_their_scope_ends(user, scopes):
    assert user.shell(*scopes("injected")).stdout == "0 worked\n" * 3 + "done\n"
    result = user.run(scopes("injected"))
    assert "1 failed\n" * 3 + "done\n" in result.out, result
    sites = [scenario["site"] for scenario in result.scenarios.values()]
    assert sites == ["mpi_call", "comm_set", "activate", "collective"]
    assert [s["outcome"] for s in result.scenarios.values()][:3] == ["clean", "clean", "findings"]
    (lost,) = result.findings_of("activate")
    lost_class = "opal_hash_table_t" if IS_5 else "communicator"
    assert (lost["owner"], lost["class"], lost["scope"]) == ("mpi", lost_class, "activate")


def test_a_rule_that_is_bad_or_never_fires_is_not_clean(user, scopes):
    result = user.run(scopes("unfired"))
    assert "1 worked\n-1 worked\n" in result.out and result.status == 3
    assert outcomes(result) == {"activate:call=MPI_Comm_split": "not-reached", "activte": "error"}
    assert "activate" in result.scenarios["activte"]["note"]


def test_the_programs_own_check_fails_a_scenario(user, scopes):
    user.run(scopes("checks_its_sum")).assert_clean()
    job = scopes("checks_its_sum")
    sweep = user.commfault("sweep", "--sites", "mpi_call", "--calls", "MPI_Allreduce", "--", *job)
    finding = sweep.finding
    assert (sweep.status, finding["kind"], finding["detail"]) == (1, "wrong-result", "wrong <sum>")
    assert sweep.defect["title"] == "checks_its_sum fails its own check: wrong <sum>"
    assert (sweep.defect["file"], sweep.defect["line"]) == (
        str(PROGRAMS / "scopes.c"),
        marked_line("scopes.c", "fail"),
    )


def test_an_abort_leaves_only_the_scopes_undecided_that_it_concerns(user, scopes):
    result = user.run(scopes("aborts_in_scope"))
    assert result.status == 3
    assert outcomes(result) == {"tidy": "clean", "undecided": "error", "aborts": "error"}


def test_a_failed_program_does_not_pass_when_its_findings_are_set_aside(user, scopes):
    assert user.run(scopes("fails_for_other_reasons")).status == 1
    assert user.run(scopes("fails_for_other_reasons"), "--owner", "mpi").status == 3
    assert user.run(scopes("table"), "--owner", "mpi").status == 0
