"""Forked scenarios give what launched ones give, and fall back to a launch where they cannot."""
import collections
import pathlib
import random
import re
import signal
import subprocess
import time

import pytest

from harness import IS_5, STEP_SITES, VERSION, mpirun, processes_in, summary, verdicts, wait_until

SITES = ["--sites", "comm_set,activate,coll_select"]


def ways(result):
    """How many scenarios were forked, and how many were launched for each reason."""
    found = (s.get("forked") and "forked" or s.get("not_forked") for s in result.scenarios.values())
    return collections.Counter(way for way in found if way)


def test_an_audit_gives_the_same_with_and_without_forks(user):
    calls = "MPI_Comm_split:left-out,MPI_Comm_idup,MPI_Win_allocate,MPI_Intercomm_*"
    flags = ["audit", "--np", 3, "--calls", calls, "--sites", "nextcid,add_comm"]
    forked, launched = user.commfault(*flags), user.commfault(*flags, "--no-fork", output="launched")
    assert verdicts(forked) == verdicts(launched)
    assert {d["id"]: d["title"] for d in forked.defects} == {d["id"]: d["title"] for d in launched.defects}
    expected = {"crash", "leak:communicator", *(["hang"] if VERSION == "4.1.4" else [])}
    assert expected <= set(summary(forked.findings))
    assert forked.scenarios["MPI_Comm_split:left-out/add_comm"]["note"].startswith("Expected wait")
    assert forked.scenarios["MPI_Intercomm_merge/nextcid"]["forked"]
    launcher = "the ranks need the launcher"
    assert forked.scenarios["MPI_Intercomm_create/nextcid"]["not_forked"] == launcher
    counts = ways(forked)
    assert f"Forked: {counts['forked']} scenarios. " in forked.text
    assert f"Launched alone, because {launcher}: {counts[launcher]}." in forked.text
    assert not ways(launched) and "Forked" not in launched.text
    last_line = [line for line in forked.err.splitlines() if line.endswith(" so far")][-1]
    stage = "(Calls after a failure|Replays)"
    assert re.fullmatch(rf"{stage}: (\d+) of \2, {len(forked.defects)} defects so far", last_line)


@pytest.mark.parametrize("ranks, call", [(1, "MPI_Comm_split"), (2, "MPI_Comm_create_group")])
def test_allocation_faults_match_their_replays(user, ranks, call):
    result = user.commfault("audit", "--np", ranks, "--sites", "alloc", "--calls", call)
    scenarios = [scenario for scenario in result.report["scenarios"] if scenario["site"]]
    assert result.status == 1 and len(scenarios) > 40
    assert set(ways(result)) == {"forked"} or (IS_5 and ways(result)["forked"] > 30)
    assert len(result.findings) < len(scenarios) / 2 and "crash" in summary(result.findings)
    assert not any("for speed" in note for defect in result.defects for note in defect.get("notes", []))
    # Once messages flow, their timing can shift the numbers of the allocations.
    for scenario in scenarios[::6] if ranks == 1 else scenarios[:8]:
        assert sorted(f["id"] for f in user.replay(scenario).findings) == sorted(scenario["findings"])


@pytest.mark.parametrize(
    "source, behaviour, expected",
    [
        ("fallible.c", "fatal_split", "leak:communicator"),
        ("fallible.c", "careless_recovery", "ref-leak:group"),
        ("fallible.c", "crashing_recovery", "crash"),
        ("fallible.c", "deadlocking_recovery", "hang"),
        ("forkable.c", "waits_for_finalized_rank", "hang"),
    ],
)
def test_a_sweep_forks_only_on_request_and_gives_the_same(user, program, source, behaviour, expected):
    job = mpirun(2, program(source), behaviour)
    launched = user.commfault("sweep", *SITES, "--", *job)
    forked = user.commfault("sweep", *SITES, "--fork", "--", *job)
    assert not ways(launched) and (set(ways(forked)) == {"forked"} or (IS_5 and expected == "crash"))
    assert verdicts(forked) == verdicts(launched) and expected in summary(forked.findings)


def test_a_large_message_comes_from_the_child_and_not_from_its_parent(user, program):
    job = mpirun(2, program("forkable.c"), "transfers", 4)
    result = user.commfault("sweep", "--sites", "comm_set", "--fork", "--", *job)
    assert (result.status, ways(result)) == (0, {"forked": 1}), result


def test_each_child_writes_what_a_launch_would_and_the_parent_nothing(user, program):
    job = mpirun(1, program("forkable.c"), "keeps_a_log")
    assert ways(user.commfault("sweep", *SITES, "--fork", "--", *job)) == {"forked": 3}
    assert (user.folder / "result").read_text() == "begun\nended\n"
    assert (user.folder / "log").read_text() == "finalized\n" * 4


def test_what_cannot_be_forked_is_launched_and_the_report_says_why(user, program):
    app = program("forkable.c")
    twice = " ".join(map(str, mpirun(1, app, "transfers", 1)))
    jobs = {
        "threads of its own": mpirun(2, app, "has_a_thread"),
        "cannot be restored": ["mpirun", "--mca", "btl", "self,tcp", "-n", 2, app, "transfers", 1],
        "several jobs": ["sh", "-c", f"{twice} && {twice}"],
        "standard input": ["sh", "-c", f"echo words | {twice}"],
        "could not be kept": mpirun(1, app, "leaves_a_process"),
    }
    for reason, job in jobs.items():
        result = user.commfault("sweep", "--sites", "comm_set", "--fork", "--timeout", 3, "--", *job)
        ((why, count),) = ways(result).items()
        assert result.status == 0 and count == 1 and reason in why and why in result.text, result


def test_a_campaign_file_can_ask_for_forks_and_a_flag_overrides_it(user, program):
    command = [str(word) for word in mpirun(2, program("fallible.c"), "loop", 3)]
    user.write("c.yaml", f"format: 1\nfork: true\ncommand: {command}\nrules: ['comm_set:nth=2,times=2']\n")
    assert ways(user.commfault("campaign", "c.yaml")) == {"forked": 1}
    assert not ways(user.commfault("campaign", "--no-fork", "c.yaml"))


@pytest.mark.alone  # beside a busy process, each of its millions of pieces waits for a time slice
def test_a_deadlock_is_seen_at_once_and_a_long_transfer_is_none(user, program):
    """Without seeing that nothing is in flight, the first job would run into its timeout."""
    stuck = user.inject("comm_set", mpirun(2, program("fallible.c"), "deadlocking_recovery"), "--timeout", 8)
    assert "stood still" in stuck.finding["detail"]
    in_pieces = ["--mca", "btl_vader_single_copy_mechanism", "none", "--mca", "btl_vader_max_send_size", 256]
    user.inject("comm_set", mpirun(2, *in_pieces, program("forkable.c"), "transfers", 512)).assert_clean()


@pytest.mark.alone  # it looks at all of /dev/shm
def test_a_kill_at_any_moment_leaves_nothing_and_loses_nothing(user):
    flags = ["audit", "--np", 2, "--calls", "MPI_Win_allocate,MPI_File_open,MPI_Comm_split"]
    flags += ["--sites", STEP_SITES + ",collective"]  # a message that fails on one rank can start a race
    whole = user.commfault(*flags, output="whole")
    shared_files = set(pathlib.Path("/dev/shm").iterdir())
    journal = user.folder / "commfault-out/commfault-journal.jsonl"
    chance = random.Random(15)

    def lines():
        return journal.read_text().count("\n") if journal.exists() else 0

    for attempt in range(8):
        enough = lines() + chance.choice([1, 4])
        command = user.start("commfault", *flags, *["--resume"] * bool(attempt), stdout=subprocess.DEVNULL)
        wait_until(lambda: lines() >= enough or command.poll() is not None)
        time.sleep(chance.uniform(0, 0.03))
        command.send_signal([signal.SIGKILL, signal.SIGINT][attempt % 2])
        command.wait(timeout=30)
        wait_until(lambda: not processes_in(user.folder))
        assert set(pathlib.Path("/dev/shm").iterdir()) <= shared_files
    assert verdicts(user.commfault(*flags, "--resume")) == verdicts(whole)
