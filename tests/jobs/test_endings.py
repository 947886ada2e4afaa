"""How a job ends: slowly, with an error, at its timeout, or in a real hang."""
import concurrent.futures

from harness import mpirun, summary


def test_healthy_jobs_may_take_their_time_and_a_deadlock_may_not(user, program):
    """Side by side, since each has to outlast the ten seconds after which a job counts as hung."""
    jobs = {
        "retries": "comm_set:ranks=0",
        "checkpoints": "comm_set",
        "communicates": "comm_set",
        "deadlocks": "comm_set",
    }

    def run(name):
        return user.inject(
            jobs[name], mpirun(2, "--bind-to", "none", program("unhurried.c"), name, 12), output=name
        )

    program("unhurried.c")
    with concurrent.futures.ThreadPoolExecutor(len(jobs)) as pool:
        *healthy, hung = pool.map(run, jobs)
    for result in healthy:
        result.assert_clean()
        assert result.out.startswith("done\n")
    assert summary(hung.findings) == ["hang"] and "stood still" in hung.finding["detail"]


def test_a_busy_job_times_out_and_is_not_woken(user, program):
    for behaviour in ["checkpoints", "communicates"]:
        result = user.inject(
            "comm_set", mpirun(2, program("unhurried.c"), behaviour, 60), "--timeout", 2
        )
        assert (result.status, result.findings) == (3, []) and "timed out" in result.scenario["note"]
        assert "woken early" not in result.out


def test_a_wait_is_expected_only_if_a_rank_was_given_an_error(user, program):
    job = mpirun(2, program("unhurried.c"), "deadlocks_without_an_error")
    assert "hang" in summary(user.inject("free:ranks=0", job, "--timeout", 2).findings)


def test_a_program_may_handle_the_error_and_exit_with_1(user, program):
    job = mpirun(4, program("unhurried.c"), "exits_with_an_error", 1)
    result = user.commfault("sweep", "--sites", "comm_set,coll_select", "--owner", "application", "--", *job)
    assert result.status == 0 and {s["outcome"] for s in result.scenarios.values()} == {"clean", "set-aside"}
    assert "leak:opal_hash_table_t" in summary(result.report["set_aside"]), result
    assert {finding["kind"] for finding in result.report["set_aside"]} == {"leak"}, result


def test_an_abort_before_the_clean_up_is_shown(user, program):
    aborted = user.commfault(
        "sweep", "--sites", "comm_set", "--", *mpirun(2, program("fallible.c"), "fatal_split")
    )
    assert [s["call"] for s in aborted.scenarios.values() if s.get("aborted")] == ["MPI_Comm_split"]
    assert "(1 aborted)" in aborted.out and "MPI_ERRORS_RETURN" in aborted.out
    assert aborted.text.split("MPI_Comm_split")[1].split()[:2] == ["-", "aborted"]
    handled = user.commfault(
        "sweep", "--sites", "comm_set", "--", *mpirun(2, program("fallible.c"), "loop", 1)
    )
    assert handled.status == 0 and "aborted" not in handled.out
