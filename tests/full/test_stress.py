import os
import random
import signal
import struct
import subprocess
import time

from harness import mpirun, processes_in, unavailable, wait_until


def test_a_rank_killed_at_a_random_moment_is_never_clean(user, program):
    chance = random.Random(7)
    job = mpirun(2, program("fallible.c"), "churns", 10**9)

    def ledgers():
        return [path for path in user.folder.rglob(f"{attempt}/**/*.ledger") if path.stat().st_size]

    for attempt in range(40):
        run = user.start(
            "commfault",
            "run",
            "-o",
            attempt,
            "--timeout",
            60,
            "--",
            *job,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: len(ledgers()) == 2)
        time.sleep(chance.uniform(0.005, 0.12))
        (pid,) = struct.unpack_from("i", chance.choice(ledgers()).read_bytes(), 32)
        assert pid in processes_in(user.folder)
        os.kill(pid, signal.SIGKILL)
        report = run.communicate(timeout=90)[0]
        assert run.returncode == 3 and "Inconclusive." in report and "corrupt" not in report, report


def test_eight_threads_at_once(user, program):
    user.run(mpirun(2, program("threads.c"), "tidy", 10)).assert_clean()


def test_32_ranks(user, program):
    user.run(mpirun(32, program("correct.c"), "constructors")).assert_clean()
    assert user.inject("activate", mpirun(32, program("fallible.c"), "loop", 1)).finding[
        "ranks"
    ] == list(range(32))


def test_full_and_read_only_folders(user, program):
    if os.geteuid() != 0:
        unavailable("mounting a small file system needs root")
    (user.folder / "disk").mkdir()
    job = mpirun(2, program("forgetful.c"), "growing", 3000)
    for options, message, runs in [("size=128k", "incomplete", True), ("ro", "Read-only", False)]:
        user.wrapper = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            f'mount -t tmpfs -o {options} none disk; exec "$@"',
            "sh",
        ]
        result = user.run(job, output="disk/out")
        assert result.status == (3 if runs else 2) and message in result.out + result.err
        assert result.out.startswith("done") == runs
