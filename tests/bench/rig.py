"""What the benchmarks share."""

import os
import pathlib
import subprocess
import time

HERE = pathlib.Path(__file__).resolve().parent
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
}


class Rig:
    def __init__(self, build, folder):
        self.folder = folder
        self.shim = build / "libcommfault.so"
        self.environment = {**os.environ, **SETTINGS, "PATH": f"{build}:{os.environ['PATH']}"}

    def run(self, *words, timeout=3600):
        """Returns the finished process and its seconds."""
        start = time.perf_counter()
        process = subprocess.run(
            [str(word) for word in words],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        return process, time.perf_counter() - start

    def start(self, *words):
        return subprocess.Popen(
            [str(word) for word in words],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )

    def preload(self, output):
        return ["-x", f"LD_PRELOAD={self.shim}", "-x", f"COMMFAULT_OUT={output}"]

    def compile_work(self):
        self.run("mpicc", "-O2", "-g", "-pthread", "-I", HERE.parents[1], HERE / "work.c", "-o", "work")[
            0
        ].check_returncode()


def print_row(subject, figures, value, target, at_least=False):
    holds = value >= target if at_least else value <= target
    print(
        f"{subject:<42}{figures:<66}{value:8.2f}  {'≥' if at_least else '≤'} {target:<5} "
        f"{'holds' if holds else 'MISSED'}",
        flush=True,
    )
