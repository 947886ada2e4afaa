"""Which object was lost, --break with gdb, and programs with sanitizers."""
import os
import re
import signal
import subprocess

import pytest

from harness import IS_5, PROGRAMS, marked_line, mpirun, wait_until


@pytest.fixture
def job(program):
    return lambda *words: mpirun(2, program("suite.c"), *words)


def test_the_report_says_which_objects_were_lost(user, job):
    result = user.run(job("leaks", 58))
    assert (result.finding["ordinals"], result.finding["ranks"]) == ([58], [1])
    assert "number 58 of those made at this stack on rank 1" in result.out
    assert user.run(job("leaks_requests")).finding["ordinals"] == [7, 14]


def test_break_stops_the_rank_for_gdb(user, job):
    finding = user.run(job("leaks", 58)).finding
    log = user.folder / "log"
    with log.open("w") as file:
        words = ["commfault", "run", "--break", finding["id"], "--", *job("leaks", 58)]
        replay = user.start(*words, stdout=subprocess.DEVNULL, stderr=file)
    try:
        wait_until(lambda: "kill -CONT" in log.read_text())
        pid = int(re.search(r"rank 1 has stopped .* gdb -p (\d+)", log.read_text())[1])
        seen = user.shell("gdb", "-batch", "-p", pid, "-ex", "frame function leaks", "-ex", "print pass")
        assert f"suite.c:{marked_line('suite.c', 'leaks')}" in seen.stdout and "= 58\n" in seen.stdout, seen
        os.kill(pid, signal.SIGCONT)
        assert replay.wait(timeout=60) == 1
    finally:
        replay.terminate()


def test_break_stops_in_a_gdb_that_runs_the_rank(user, program):
    gdb = ["gdb", "-batch", "-ex", "run", "-ex", "frame function leaks", "-ex", "print pass", "-ex", "cont"]
    finding = user.run(mpirun(1, program("suite.c"), "leaks", 9)).finding
    result = user.run(mpirun(1, *gdb, "--args", program("suite.c"), "leaks", 9), "--break", finding["id"])
    assert "= 9\n" in result.out, result


def test_break_refuses_an_unknown_id(user, job):
    result = user.run(job("passes"), "--break", "0123")
    assert result.status == 2 and "no finding 0123" in result.err


@pytest.fixture(scope="module", params=["gcc", "clang"])
def sanitized(request, module_user):
    def build(sanitizer):
        path = module_user.folder / f"{request.param}-{sanitizer}"
        words = ["mpicc", "-g", "-pthread", f"-fsanitize={sanitizer}", PROGRAMS / "suite.c", "-o", path]
        assert module_user.shell(*words, env={"OMPI_CC": request.param}).returncode == 0
        # ThreadSanitizer cannot live with every layout that the kernel may choose at random.
        return lambda *words: mpirun(1, "setarch", "-R", path, *words)

    return build


# Open MPI has leaks and races of its own.
QUIET = {"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "suppressions=races.txt report_thread_leaks=0"}
QUIET["PMIX_MCA_gds"] = "hash"  # PMIx 5's shared memory wants addresses that ThreadSanitizer has taken


@pytest.mark.parametrize(
    "sanitizer, mistake, message",
    [
        ("address", "overflows", "heap-buffer-overflow"),
        ("thread", "races", "data race"),
        ("undefined", "wraps", "signed integer overflow"),
    ],
)
def test_both_tools_find_their_own(user, sanitized, sanitizer, mistake, message):
    libraries = ["libpmix", "libevent", "libopen-", "libmpi.", "mca_"]
    user.write("races.txt", "".join(f"race:{name}\ndeadlock:{name}\n" for name in libraries))
    job = sanitized(sanitizer)
    assert user.run(job("leaks", 3), env=QUIET).finding["ordinals"] == [3]
    faulted = user.inject("coll_select" if IS_5 else "activate", job("passes"), env=QUIET)
    assert faulted.finding["owner"] == "mpi"
    correct = user.run(job(mistake, 0), env=QUIET)
    correct.assert_clean()
    assert "Sanitizer" not in correct.err and message not in correct.err
    assert message in user.run(job(mistake, 1), env=QUIET).err


def test_leak_sanitizer_sees_the_programs_block_and_nothing_more(user, sanitized):
    def losses(output):
        return sorted(re.findall(r"leak of \d+ byte\(s\) in (\d+)", output))

    job = sanitized("address")
    assert losses(user.run(job("leaks", 0)).err) == losses(user.shell(*job("leaks", 0)).stderr)
    output = user.run(job("loses_memory", 9)).err
    assert re.search(r"Direct leak of \d+ byte.*\n +#0 .*\n +#1 \S+ in loses_memory", output), output


def test_address_sanitizer_runs_when_preloaded_by_hand(user, sanitized):
    program = sanitized("address")()[-1]
    user.shell(*user.preloaded("out", 1, "setarch", "-R", program, "leaks", 3), env=QUIET)
    assert user.report("out").finding["ordinals"] == [3]
