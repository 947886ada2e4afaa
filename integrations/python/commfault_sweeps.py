"""Sweeps the tests that --commfault-sweep chooses. Like the plugin, it keeps to the syntax of 3.6.

After such a test has passed, rank 0 launches the job again for that test alone, under `commfault sweep`.
"""
import ctypes
import fnmatch
import hashlib
import os
import shlex
import subprocess
from typing import Any, Dict, List, Tuple

import pytest

COMMFAULT_FAIL = 3  # as in commfault.h
EXIT_FINDINGS = 1


def add_options(parser: Any) -> None:
    group = parser.getgroup("commfault")
    group.addoption(
        "--commfault-sweep", metavar="GLOB", help="fail each MPI call of the tests whose ids fit, in turn"
    )
    group.addoption("--commfault-sweep-options", metavar="FLAGS", default="", help="for `commfault sweep`")


def read_launch() -> Tuple[bytes, Dict[bytes, bytes], List[bytes]]:
    """The folder, environment and command of this job's launcher; see common/launch_record.h."""
    name = os.environ["OMPI_COMMFAULT_JOB"] + ".launch"
    with open(os.path.join(os.environ["COMMFAULT_OUT"], name), "rb") as record:
        folder, *strings = record.read().split(b"\0")[:-1]
    end = strings.index(b"")
    pairs = (assignment.partition(b"=") for assignment in strings[:end])
    return folder, {name: value for name, _, value in pairs}, strings[end + 1:]


class Sweeps:
    def __init__(self, config: Any, shim: ctypes.CDLL, judge: List[str]) -> None:
        self.glob = "*" + config.getoption("commfault_sweep") + "*"
        self.shim = shim
        command, _, *filters = judge
        options = shlex.split(config.getoption("commfault_sweep_options"))
        self.words = [command, "sweep", "--sites=mpi_call", *filters, *options]

    def sweep(self, test: str, output: str) -> "subprocess.CompletedProcess[bytes]":
        folder, environment, job = read_launch()
        environment[b"COMMFAULT_TEST"] = environment[b"COMMFAULT_NAME"] = os.fsencode(test)
        return subprocess.run(
            [*map(os.fsencode, [*self.words, "--as-test", "--output", output, "--"]), *job],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        """pytest's own hook has run the test by now, and has raised any failure."""
        is_first_rank = os.environ.get("OMPI_COMM_WORLD_RANK", "0") == "0"
        if not is_first_rank or not fnmatch.fnmatchcase(item.nodeid, self.glob):
            return
        name = hashlib.sha256(os.fsencode(item.nodeid)).hexdigest()[:8]
        output = os.path.normpath(os.path.join(os.environ["COMMFAULT_OUT"], "../../sweeps", name))
        result = self.sweep(item.nodeid, output)
        if result.returncode == EXIT_FINDINGS:
            self.shim.commfault_serve(COMMFAULT_FAIL, b"its sweep has found defects")
        if result.returncode:
            text = result.stdout.decode(errors="replace")
            pytest.fail(f"commfault: the sweep in {output} has failed\n{text}", pytrace=False)
