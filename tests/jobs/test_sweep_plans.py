"""Which points a sweep fails, in which order, and for how long."""
import json

import pytest

from harness import marked_line, mpirun

CALLS = {"MPI_Allreduce", "MPI_Comm_dup", "MPI_Barrier", "MPI_Comm_free"}
LIBRARY = "#include <mpi.h>\nint meet(void) { return MPI_Barrier(MPI_COMM_WORLD); }\n"
MAIN = """#include <mpi.h>
int meet(void);
int main(void) { MPI_Init(0, 0); meet();
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, MPI_COMM_WORLD); MPI_Finalize(); }
"""


@pytest.fixture
def sweep(user, program):
    def sweep(*flags, words=("holds_a_handle_later",)):
        job = mpirun(1, program("reactions.c"), *words)
        return user.commfault("sweep", "--sites", "mpi_call", *flags, "--", *job)

    return sweep


def listed_calls(result):
    assert result.status == 0 and result.report is None, result
    return {line.split(",")[0].split(":")[0] for line in result.out.splitlines() if line.startswith("MPI_")}


def test_a_dry_run_lists_the_points_and_keeps_earlier_results(user, sweep):
    earlier = sweep("--calls", "MPI_Barrier").report
    result = sweep("--dry-run")
    assert listed_calls(result) == CALLS and "MPI_Barrier, called by reactions: 1 point" in result.out
    assert "4 fault points. Estimated time: " in result.out and "Local queries" in result.out
    assert user.report("commfault-out").scenarios.keys() == {each["id"] for each in earlier["scenarios"]}


def test_a_dry_run_of_a_failing_job_says_so(user):
    result = user.commfault("sweep", "--dry-run", "--", "false")
    assert result.status == 3 and "No process wrote a ledger" in result.err


@pytest.mark.parametrize(
    "globs, calls",
    [
        ("*,!MPI_Barrier", CALLS - {"MPI_Barrier"}),
        (" ! mpi_comm_* ", {"MPI_Allreduce", "MPI_Barrier"}),
        ("*,MPI_Comm_size", CALLS | {"MPI_Comm_size"}),
    ],
)
def test_calls_may_be_excluded_and_queries_have_to_be_named(sweep, globs, calls):
    assert listed_calls(sweep("--dry-run", "--calls", globs)) == calls


def test_an_audit_can_exclude_calls_and_cases(user):
    flags = ["--calls", "MPI_Cart_*,!MPI_Cart_sub,!*:*", "--sites", "nextcid"]
    result = user.commfault("audit", "--dry-run", *flags)
    assert listed_calls(result) == {"MPI_Cart_create"} and "2 fault points." in result.out


def test_only_the_calls_of_the_code_under_test_fail(user):
    user.write("meet.c", LIBRARY)
    user.write("main.c", MAIN)
    build = "mpicc -g -shared -fPIC meet.c -o libmeet.so && mpicc -g main.c ./libmeet.so -o main"
    assert user.shell("sh", "-c", build).returncode == 0
    words = ["sweep", "--sites", "mpi_call", "--dry-run"]
    assert listed_calls(user.commfault(*words, "--", *mpirun(1, "./main"))) == {"MPI_Barrier", "MPI_Bcast"}
    result = user.commfault(*words, "--under-test", "libmeet", "--", *mpirun(1, "./main"))
    assert listed_calls(result) == {"MPI_Barrier"} and "called by libmeet.so" in result.out


def test_a_budget_stops_and_the_rest_runs_with_held_handles_first(user, sweep):
    stopped = sweep("--budget", 0.001)
    assert stopped.status == 3 and "4 scenarios remain" in " ".join(stopped.out.split()), stopped
    resumed = sweep("--resume", "-j", 1)
    assert resumed.status < 2 and any("Local queries" in limit for limit in resumed.report["limits"])
    lines = (user.folder / "commfault-out/commfault-journal.jsonl").read_text().splitlines()
    order = [entry["result"]["scenarios"][0]["call"] for entry in map(json.loads, lines) if "result" in entry]
    assert order[:3] == [None, "MPI_Barrier", "MPI_Comm_free"]


def test_scenarios_that_all_abort_bring_advice_at_once(sweep):
    assert "Set MPI_ERRORS_RETURN" in sweep(words=["holds_a_handle_later", "fatal"]).err
    line = marked_line("reactions.c", "asks_to_abort")
    assert f"reactions.c:{line}" in sweep("--calls", "MPI_Allreduce", words=["asks_to_abort"]).err
    assert "aborted, so" not in sweep("--calls", "MPI_Allreduce", words=["falls_back"]).err


def test_only_a_few_fatal_points_run_beside_those_that_return(user):
    fatal = "MPI_Barrier(MPI_COMM_WORLD);\n" * 6
    returning = "MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN); MPI_Barrier(MPI_COMM_WORLD);"
    for rest, flags, count in [(returning, [], 4), (returning, ["--calls", "MPI_Barrier"], 7), ("", [], 6)]:
        body = f"MPI_Init(0, 0); {fatal}{rest} MPI_Finalize();"
        user.write("main.c", f"#include <mpi.h>\nint main() {{ {body} }}")
        assert user.shell("mpicc", "-g", "main.c", "-o", "main").returncode == 0
        job = mpirun(1, "./main")
        out = user.commfault("sweep", "--sites", "mpi_call", "--dry-run", *flags, "--", *job).out
        assert f"{count} fault points" in out and ("MPI_ERRORS_ARE_FATAL" in out) == (count == 4), out
