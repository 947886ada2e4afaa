import os
import pty
import re
import signal
import subprocess

import pytest

from harness import (
    IS_5,
    functions,
    marked_line,
    mpirun,
    needs_open_mpi_4,
    other_stack,
    processes_in,
    summary,
    wait_until,
)

AUDIT = ["audit", "--np", 1, "--calls", "MPI_Comm_dup,MPI_Comm_split"]


def sweep(user, job, *flags):
    return user.commfault("sweep", *flags, "--", *job)


def rules(result):
    return [scenario["rule"] for scenario in result.report["scenarios"] if scenario["site"]]


def test_a_loops_repeats_fold_unless_asked(user, program):
    job = mpirun(2, program("fallible.c"), "loop", 5)
    assert rules(sweep(user, job, "--sites", "comm_set")) == [
        "comm_set:call=MPI_Comm_dup",
        "comm_set:call=MPI_Comm_dup,nth=4",
    ]
    assert len(rules(sweep(user, job, "--sites", "comm_set", "--repeats"))) == 5


def test_ranks_that_take_different_paths_fail_the_same_call(user, program):
    result = sweep(user, mpirun(3, program("fallible.c"), "different_paths"), "--sites", "activate")
    assert rules(result) == [
        "activate:call=MPI_Comm_dup,ranks=0",
        "activate:call=MPI_Comm_dup,nth=2;activate:call=MPI_Comm_dup,ranks=1-2",
    ]
    assert not any("waiting" in scenario for scenario in result.report["scenarios"])
    assert user.replay(result.report["scenarios"][2]).finding["ranks"] == [0, 1, 2]


def test_one_line_on_different_communicators_is_one_point(user, program):
    result = sweep(
        user,
        mpirun(4, program("fallible.c"), "in_halves", 2),
        "--sites",
        "nextcid",
        "--calls",
        "*dup",
    )
    assert rules(result) == ["nextcid:call=MPI_Comm_dup"]
    assert [f["ranks"] for f in result.findings] == ([] if IS_5 else [[0, 1, 2, 3]])


def test_recovery_is_blamed_only_for_what_it_adds(user, program):
    result = sweep(
        user, mpirun(2, program("fallible.c"), "careless_recovery"), "--sites", "comm_set,free"
    )
    assert summary(result.findings_of("no fault")) == ["leak:info"]
    (forgotten,) = result.findings_of("MPI_Comm_create:careless_recovery/comm_set")
    assert forgotten["owner"] == "application"
    assert forgotten["stack"][0]["line"] == marked_line("fallible.c", "careless_recovery")


def test_only_the_chosen_ranks_fail(user, program):
    job = mpirun(3, program("fallible.c"), "loop", 1)
    some = sweep(user, job, "--sites", "activate", "--ranks", "0, 2")
    assert rules(some) == ["activate:call=MPI_Comm_dup,ranks=0+2"]
    assert [f["ranks"] for f in some.findings] == ([] if IS_5 else [[0, 2]])
    assert sweep(user, job, "--sites", "activate", "--ranks", "1", "--resume").status == 2
    assert rules(sweep(user, job, "--sites", "activate", "--ranks", "0-2")) == ["activate:call=MPI_Comm_dup"]
    assert sweep(user, job, "--sites", "activate", "--ranks", "7").status == 3
    for bad in ["", "first", "0;free", "0,nth=2"]:
        refused = sweep(user, job, "--ranks", bad)
        assert refused.status == 2 and "bad ranks" in refused.err


def test_allocation_faults_in_a_program(user, program):
    result = sweep(user, mpirun(3, program("fallible.c"), "even_ranks"), "--sites", "alloc")
    first, second = rules(result)[:2]
    assert first != second
    assert all(re.fullmatch(r"alloc:call=MPI_Group_incl,stack=\d+", rule) for rule in [first, second])
    assert result.scenarios["MPI_Group_incl:even_ranks/alloc"]["outcome"] == "clean"


def test_valgrind_finds_nothing_in_a_correct_program(user, program):
    user.run(mpirun(1, program("correct.c"), "constructors"), "--valgrind").assert_clean()
    (log,) = user.folder.rglob("*.memcheck.xml")
    assert "<kind>Invalid" not in log.read_text()


@needs_open_mpi_4
def test_valgrind_names_the_double_free_with_both_stacks(user, program):
    result = user.inject(
        "activate:call=MPI_Cart_create", mpirun(1, program("forgetful.c"), "cart"), "--valgrind"
    )
    (finding,) = [f for f in result.findings if "free()" in f.get("detail", "")]
    assert finding["kind"] == "memory-error" and "ompi_comm_free" in functions(finding["stack"])
    assert functions(other_stack(finding, "first freed at"))[0] == "mca_topo_base_cart_create"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_resuming_loses_no_finished_scenario(user, signal_number):
    journal = user.folder / "commfault-out/commfault-journal.jsonl"
    first = user.start("commfault", *AUDIT, "--no-fork", stdout=subprocess.DEVNULL)
    wait_until(lambda: journal.exists() and journal.read_text().count('"path"') >= 3)
    first.send_signal(signal_number)
    assert first.wait(timeout=30) == (3 if signal_number == signal.SIGINT else -signal.SIGKILL)
    wait_until(lambda: not processes_in(user.folder))
    assert user.report("commfault-out").status == 3
    kept = journal.read_text().rpartition("\n")[0]
    assert user.commfault(*AUDIT, "--resume", "--sites", "free").status == 2
    resumed = user.commfault(*AUDIT, "--resume")
    assert journal.read_text().startswith(kept)
    assert journal.read_text().count('{"result"') == len(resumed.scenarios)
    assert resumed.status == 1


def test_shards_merge_into_the_whole_and_a_missing_one_is_noticed(user):
    whole = user.commfault(*AUDIT, "-j1")
    parts = [
        user.commfault(*AUDIT, "-j", 3, "--shard", f"{n}/2", output=f"part{n}") for n in (1, 2)
    ]
    assert all(0 < len(part.scenarios) < len(whole.scenarios) for part in parts)
    assert user.report("part2", "part1").report == whole.report
    alone = user.report("part1")
    assert alone.status == 3 and alone.report["problems"] == ["Missing: shard 2 of 2."]
    assert user.report("part1", "commfault-out").status == 2


def test_the_users_files_in_an_output_folder_stay(user, program):
    job = mpirun(1, program("correct.c"), "groups")
    user.run(job)
    (launch,) = (user.folder / "commfault-out/runs").iterdir()
    (user.folder / "commfault-out/runs/mine").mkdir()
    own = [
        user.write(name, "mine")
        for name in [
            "commfault-out/notes.txt",
            "commfault-out/runs/mine/commfault-job.log",
            f"{launch}/notes.txt",
        ]
    ]
    user.run(job).assert_clean()
    assert [path.read_text() for path in own] == ["mine"] * 3
    user.write("report.md", "mine")
    assert (
        user.run(job, output=".").status == 2 and (user.folder / "report.md").read_text() == "mine"
    )


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_moving_line_and_colour(user, no_color):
    screen, terminal = pty.openpty()
    process = user.start(
        "commfault",
        *AUDIT[:4],
        "MPI_Comm_dup_with_info",
        "-j1",
        "--no-fork",  # so that it lasts long enough to show the time left
        stdout=terminal,
        stderr=terminal,
        env={"CI": None, "TERM": "xterm", "NO_COLOR": no_color},
    )
    process.wait(timeout=60)
    shown = os.read(screen, 65536).decode()
    assert "\rFaults: 0 of" in shown and " left\033[K" in shown
    assert ("\033[1mTrigger" in shown) == (not no_color)


def test_a_campaign_that_fired_no_fault_is_not_clean(user, program):
    result = sweep(user, mpirun(1, program("fallible.c"), "loop", 1), "--calls", "MPI_Comm_dupp")
    assert result.status == 3 and "No fault fired" in result.out


def test_a_rebuilt_program_is_not_resumed(user, program):
    app = user.write("app", program("fallible.c").read_bytes())
    app.chmod(0o755)
    job = mpirun(1, "./app", "loop", 1)
    assert [sweep(user, job, "--sites", "comm_set", "--resume").status for _ in range(2)] == [0, 0]
    app.write_bytes(program("fallible.c", "-O1").read_bytes())
    assert sweep(user, job, "--sites", "comm_set", "--resume").status == 2


def test_a_shard_whose_first_run_failed_is_not_hidden_by_the_others(user, program):
    job = ["sh", "-c", f"test ! -e broken && mpirun -n 1 {program('fallible.c')} loop 1"]
    user.commfault("sweep", "--shard", "1/2", "--", *job, output="one")
    user.write("broken", "")
    user.commfault("sweep", "--shard", "2/2", "--", *job, output="two")
    assert user.report("one", "two").status == 3


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_a_run_that_is_interrupted_after_a_clean_job_is_not_clean(user, program, signal_number):
    script = f"mpirun -n 1 {program('correct.c')} groups; touch between; sleep 60"
    run = user.start("commfault", "run", "--", "sh", "-c", script, stdout=subprocess.DEVNULL)
    wait_until((user.folder / "between").exists)
    run.send_signal(signal_number)
    assert run.wait(timeout=30) == 3


def test_a_run_under_nohup_outlives_a_hangup(user, program):
    job = f"mpirun -n 1 {program('correct.c')} groups"
    script = f"touch started; until [ -e go ]; do sleep 0.1; done; {job}"
    run = user.start("nohup", "commfault", "run", "--", "sh", "-c", script, stdout=subprocess.DEVNULL)
    wait_until((user.folder / "started").exists)
    run.send_signal(signal.SIGHUP)
    user.write("go", "")
    assert run.wait(timeout=60) == 0
