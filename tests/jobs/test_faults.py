import re

import pytest

from harness import IS_5, functions, marked_line, mpirun, summary


def patterns(result):
    return [pattern for _, pattern in sorted(re.findall(r"pattern (\d+) (\S+)", result.out))]


@pytest.mark.parametrize(
    "rule, expected",
    [
        ("comm_set", "F....."),
        ("nextcid:nth=2", ".F...."),  # the blocking and the nonblocking form are one hit
        ("activate:nth=2,times=3", ".FFF.."),
        ("comm_set:nth=5,times=all", "....FF"),
        ("comm_set:call=MPI_Comm_d*;attr_copy:nth=2", "F.F..."),
        ("comm_set:caller=dup_in_*", "...F.."),
        ("comm_set:caller=fallible,nth=6", ".....F"),
        ("free:times=2", "......"),
    ],
)
def test_which_calls_a_rule_fails(user, program, rule, expected):
    result = user.inject(rule, mpirun(2, program("fallible.c"), "loop", 6))
    assert patterns(result) == [expected, expected], result
    assert result.status in (0, 1)


def test_ranks(user, program):
    result = user.inject("comm_set:ranks=0+2-3", mpirun(5, program("fallible.c"), "loop_alone", 1))
    assert patterns(result) == ["F", ".", "F", "F", "."]


def test_chance_is_reproducible_and_the_same_on_every_rank(user, program):
    def draw(seed):
        job = mpirun(3, program("fallible.c"), "uneven_loop", 40)
        return patterns(user.inject(f"comm_set:prob=0.5,seed={seed}", job))

    first = draw(1)
    assert len(first) == 3 and len(set(first)) == 1 and 8 < first[0].count("F") < 32
    assert draw(1) == first != draw(2)


def test_the_error_is_the_rules(user, program):
    job = mpirun(1, program("fallible.c"), "error_class")
    assert "MPI_ERR_ARG" in user.inject("comm_set:error=OMPI_ERR_BAD_PARAM", job).out
    assert "another class" in user.inject("comm_set", job).out


def test_an_abort_while_another_rank_is_in_its_fault_is_not_clean(user, program):
    result = user.inject("coll_select:ranks=0", mpirun(2, program("fallible.c"), "aborts_meanwhile"))
    assert result.status == 3, result
    assert "had not come back from its fault" in result.report["scenarios"][0]["note"]


def test_the_fatal_handlers_abort_is_no_crash(user, program):
    job = mpirun(4, program("fallible.c"), "fatal_split")
    finding = user.inject("activate", job).finding
    assert (summary([finding]), finding["ranks"]) == (["leak:communicator"], [0, 1, 2, 3])
    assert finding["location"] == f"fallible.c:{marked_line('fallible.c', 'fatal_split')}"
    user.inject("coll_select", job).assert_clean()


def test_preloading_by_hand(user, program):
    user.shell(*user.preloaded("out", 2, program("fallible.c"), "fatal_split", rule="nextcid"))
    result = user.report("out")
    assert (result.status, summary(result.findings)) == (1, ["leak:communicator"])
    assert (result.scenario["call"], result.scenario["site"]) == ("MPI_Comm_split", "nextcid")


def test_the_others_wait_for_a_rank_that_failed_alone(user, program):
    result = user.inject("activate:ranks=1", mpirun(4, program("fallible.c"), "loop", 1))
    assert [(f["class"], f["ranks"]) for f in result.findings] == ([] if IS_5 else [("communicator", [1])])
    assert result.scenario["note"].startswith("Expected wait")
    places = {entry["label"]: functions(entry["stack"]) for entry in result.scenario["waiting"]}
    assert set(places) == {"ranks 0,2-3, in MPI_Comm_dup", "rank 1, in MPI_Finalize"}
    assert "try_dup" in places["ranks 0,2-3, in MPI_Comm_dup"]


def test_a_hang_after_a_fault_on_every_rank_is_a_finding(user, program):
    result = user.inject(
        "comm_set", mpirun(2, program("fallible.c"), "deadlocking_recovery"), "--timeout", 2
    )
    assert (result.status, summary([result.finding]), result.finding["ranks"]) == (
        1,
        ["hang"],
        [0, 1],
    )
    assert "deadlocking_recovery" in functions(result.finding["other_stacks"][0]["stack"])


@pytest.mark.parametrize("rule", ["fill_rest", "comm_set;activate:nth=99"])
def test_a_rule_that_never_fired_is_never_clean(user, program, rule):
    result = user.inject(rule, mpirun(1, program("fallible.c"), "loop", 2))
    assert (result.status, result.scenario["outcome"]) == (3, "not-reached")


@pytest.mark.parametrize("behaviour, kinds", [("aborts", []), ("exits", []), ("crashes", ["crash"])])
def test_a_job_that_fails_without_a_fault_is_inconclusive(user, program, behaviour, kinds):
    result = user.run(mpirun(2, program("fallible.c"), behaviour))
    assert (result.status, result.scenario["outcome"], summary(result.findings)) == (
        3,
        "error",
        kinds,
    )
    assert [site["call"] for site in result.report.get("live", [])] == ["MPI_Comm_dup"] * (
        behaviour == "exits"
    )


@pytest.mark.parametrize("job", [["true"], ["no-such-launcher"], mpirun(1, "no-such-program")])
def test_a_job_without_mpi_is_inconclusive(user, job):
    result = user.run(job)
    assert result.status == 3 and "No process wrote a ledger" in result.out


def test_a_shim_that_did_not_load_is_inconclusive(user, program):
    result = user.run(mpirun(2, "env", "-u", "LD_PRELOAD", program("correct.c"), "groups"))
    assert result.status == 3 and "shim was not loaded" in result.out


def test_a_bad_rule_stops_the_command_or_else_the_shim(user, program):
    result = user.inject("activat", ["touch", "launched"])
    assert result.status == 2 and "did you mean 'activate'" in result.err
    assert list(user.folder.iterdir()) == []
    job = user.shell(*user.preloaded("out", 1, program("correct.c"), "groups", rule="activat"))
    assert job.returncode == 0 and "did you mean 'activate'" in job.stderr
    assert user.report("out").status == 3


def test_the_history_of_a_leak_leaves_its_birth(user, program):
    finding = user.inject(
        "activate", mpirun(2, program("fallible.c"), "fatal_split"), "--history"
    ).finding
    (change,) = [change for change in finding["history"] if not change["folded"]]
    assert (change["change"], change["stack"][0]["function"]) == (1, "ompi_comm_set_nb")


def test_the_history_of_a_deficit_folds_all_but_the_stray_release(user, program):
    job = mpirun(1, program("forgetful.c"), "freed_twice_while_held")
    finding = user.run(job, "--history").cause
    if "not available" in finding["history_note"]:
        pytest.skip("this system forbids watchpoints")
    (change,) = [change for change in finding["history"] if not change["folded"]]
    assert len(finding["history"]) > 5 and change["change"] == -1
    assert functions(change["stack"])[:3] == [
        "ompi_group_free",
        "MPI_Group_free",
        "freed_twice_while_held",
    ]


def test_without_watchpoints_the_history_has_the_count_at_each_step(user, program):
    user.wrapper = [program("no_watchpoints.c")]
    finding = user.run(mpirun(1, program("forgetful.c"), "freed_twice_while_held"), "--history").cause
    assert "watchpoints are not available" in finding["history_note"]
    assert [(change["call"], change["count"]) for change in finding["history"][1:5]] == [
        ("MPI_Comm_dup", 4),
        ("MPI_Comm_group", 5),
        ("MPI_Group_free", 4),
        ("MPI_Group_free", 3),
    ]


def test_a_timeout_while_nobody_waits_is_no_expected_wait(user, program):
    result = user.inject(
        "comm_set:ranks=0", mpirun(2, program("fallible.c"), "slow_recovery"), "--timeout", 1.5
    )
    assert (result.status, result.findings) == (3, []) and "timed out" in result.scenario["note"]
