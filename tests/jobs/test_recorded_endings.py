"""Each rank records how it ended, and the report says so."""
import concurrent.futures
import signal
import subprocess
import time

import pytest

from harness import marked_line, mpirun, needs_4_1_4, processes_in, summary, wait_until

FAILED_BARRIER = "mpi_call:call=MPI_Barrier"


@pytest.fixture
def job(program):
    return lambda ranks, *words: mpirun(ranks, program("endings.c"), *words)


def line(mark):
    return marked_line("endings.c", mark)


def test_a_fatal_error_has_its_call_error_and_line(user, job):
    result = user.run(job(2, "frees_null"))
    ending = result.scenario["ending"]
    assert (result.status, result.findings, ending["stack"][0]["line"]) == (3, [], line("frees_null"))
    assert [ending[key] for key in ["how", "status", "call", "error"]] == [
        *("mpi-error", 5, "MPI_Comm_free", "MPI_ERR_COMM")
    ]
    assert "MPI_Comm_free failed with MPI_ERR_COMM at frees_null (endings.c:" in result.out.splitlines()[1]
    for form in ["markdown", "sarif", "junit", "html"]:
        assert "ERR_COMM at" in user.render(form, "commfault-out").replace("\\", "")
    twin = user.run(job(2, "frees_null", 1))
    twin.assert_clean()
    assert twin.scenario["ending"] == {"how": "exit", "status": 0}


@pytest.mark.parametrize(
    "words, how, status", [(["aborts"], "abort", 7), (["exits"], "exit", 0), (["exits", 1], "exit", 0)]
)
def test_an_early_end_never_passes_as_a_test(user, program, words, how, status):
    result = user.run([program("endings.c"), *words], "--as-test")
    ending = result.scenario["ending"]
    assert (ending["how"], ending["status"], ending["stack"][0]["line"]) == (how, status, line(words[0]))
    assert result.status == (status or 3)


def test_a_job_without_the_shim_never_passes_as_a_test(user, job):
    words = " ".join(map(str, job(1, "frees_null", 1)))
    result = user.run(
        ["sh", "-c", f"env -i PATH=$PATH {words.replace(' ', ' --allow-run-as-root ', 1)}"], "--as-test"
    )
    assert result.status == 3 and "endings ran without the shim" in result.out, result
    assert user.run(["sh", "-c", words], "--as-test").status == 0
    assert user.run(["env", "-i", "/bin/sleep", 0.2], "--as-test").status == 0


@pytest.mark.parametrize("behaviour", ["resets_its_handler", "handler_aborts", "handler_exits"])
def test_a_crash_is_one_whichever_handler_the_program_has(user, job, behaviour):
    result = user.inject(FAILED_BARRIER, job(2, behaviour), "--owner", "application")
    assert (result.status, result.defect["kind"], result.defect["line"]) == (1, "crash", line("crash"))
    assert result.scenario["ending"]["how"] == "signal"
    user.inject(FAILED_BARRIER, job(2, behaviour, 1)).assert_clean()


def test_a_crash_after_finalize(user, job):
    result = user.run(job(2, "crashes_after_finalize"))
    assert (result.status, result.defect["kind"], result.defect["line"]) == (3, "crash", line("crash"))


def test_a_signal_that_is_survived_is_no_crash(user, job):
    user.run(job(1, "survives_a_signal")).assert_clean()
    aborted = user.inject("comm_set", job(1, "survives_a_signal"))
    assert (aborted.findings, aborted.scenario["ending"]["how"]) == ([], "mpi-error")


def test_a_crash_follows_the_last_fault_even_if_that_was_a_repeat(user, job):
    assert (
        user.inject("comm_set:times=all", job(1, "crashes_at_a_repeated_fault")).finding["call"]
        == "MPI_Comm_dup"
    )


def test_a_crash_in_open_mpi_counts_for_both_unless_its_error_path_ran(user, job):
    for owner in ["application", "mpi"]:
        result = user.inject(FAILED_BARRIER, job(1, "unmaps_a_buffer_in_use"), "--owner", owner)
        assert (result.status, result.defect["line"], result.defect["owner_unknown"]) == (
            1,
            line("sends"),
            True,
        )
    user.inject(FAILED_BARRIER, job(1, "unmaps_a_buffer_in_use", 1)).assert_clean()


def test_a_hang_is_at_the_rank_that_the_others_wait_for(user, job):
    result = user.inject(FAILED_BARRIER, job(3, "waits_alone_after_an_error"), "--owner", "application")
    assert (result.defect["kind"], result.defect["line"], result.finding["ranks"]) == (
        "hang",
        line("waits"),
        [2],
    )
    assert result.scenario["ending"]["how"] == "hang"
    user.inject(FAILED_BARRIER, job(3, "waits_alone_after_an_error", 1)).assert_clean()


def test_waits_with_threads_and_in_loops_end_and_work_there_does_not(user, job):
    """Side by side, since each has to outlast the ten seconds after which a job counts as hung."""
    runs = {
        "threads": (f"{FAILED_BARRIER},ranks=0", ["threads_wait"]),
        "loop": ("nextcid:ranks=0", ["tests_in_a_loop"]),
        "sleeping thread": (FAILED_BARRIER, ["threads_wait", 13]),
        "working loop": (FAILED_BARRIER, ["works_between_tests", 13]),
    }

    def run(name):
        rule, words = runs[name]
        unbound = {"OMPI_MCA_hwloc_base_binding_policy": "none"}
        return user.inject(rule, job(2 if "ranks=" in rule else 1, *words), output=name, env=unbound)

    with concurrent.futures.ThreadPoolExecutor(len(runs)) as pool:
        results = dict(zip(runs, pool.map(run, runs)))
    for name in ["threads", "loop"]:
        assert results[name].scenario["note"].startswith("Expected wait"), results[name]
    for name in ["sleeping thread", "working loop"]:
        results[name].assert_clean()
        assert results[name].scenario["ending"]["how"] == "exit"


@needs_4_1_4
def test_a_step_that_fails_by_itself_is_followed(user, job):
    result = user.run(job(1, "callback_refuses"))
    defect = result.defect
    assert (defect["class"], defect["rule"]) == ("attribute_key_value_t", "maker")
    assert "attr_copy failed by itself" in " ".join(defect["notes"]) and result.scenario["site"] is None
    user.run(job(1, "callback_refuses", 1)).assert_clean()


def test_a_handle_from_a_callbacks_tail_call_is_the_programs(user, program):
    optimised = program("endings.c", "-O2")
    result = user.run(mpirun(1, optimised, "callback_makes_a_handle"))
    assert (summary(result.findings), result.finding["owner"]) == (["leak:communicator"], "application")
    user.run(mpirun(1, optimised, "callback_makes_a_handle", 1)).assert_clean()


@pytest.mark.parametrize("call", ["MPI_File_delete", "MPI_Mrecv"])
def test_a_failed_call_goes_to_the_handler_that_mpi_prescribes(user, job, call):
    result = user.inject(f"mpi_call:call={call}", job(1, "uses_special_handlers"))
    result.assert_clean()
    assert result.scenario["ending"] == {"how": "exit", "status": 0}
    fatal = user.inject("mpi_call:call=MPI_Comm_dup", job(1, "uses_special_handlers"))
    assert fatal.scenario["ending"]["how"] == "mpi-error"


@pytest.mark.parametrize("stalls_commfault", [True, False])
def test_a_stall_is_no_hang(user, stalls_commfault):
    flags = [
        "audit",
        "--np",
        2,
        "--calls",
        "MPI_Intercomm_create",
        "--sites",
        "nextcid,activate,comm_set,add_comm",
    ]
    user.commfault(*flags, output="before")
    audit = user.start(
        "commfault", *flags, "--baseline", "before", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    wait_until(lambda: len(list(user.folder.glob("commfault-out/runs/*activate*/*.ledger"))) > 0)
    for _ in range(2):
        stopped = [pid for pid in processes_in(user.folder) if stalls_commfault or pid != audit.pid]
        for number in [signal.SIGSTOP, signal.SIGCONT]:
            subprocess.run(["kill", f"-{number}", *map(str, stopped)], stderr=subprocess.DEVNULL, timeout=10)
            time.sleep(2.5 if number == signal.SIGSTOP else 0.2)
    assert "\nNo worse" in audit.communicate(timeout=120)[0] and audit.returncode == 0
