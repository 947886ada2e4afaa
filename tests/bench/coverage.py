"""Which error branches of Open MPI's communicator code the audit takes, counted by gcov."""
import json
import os
import pathlib
import re
import shutil
import subprocess

from error_branches import error_branches
from rig import print_row

HERE = pathlib.Path(__file__).resolve().parent
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "commfault"
VERSIONS = ["4.1.4-plain", "5.0.7"]
FILES = [
    "communicator/comm.c",
    "communicator/comm_cid.c",
    "communicator/comm_request.c",
    "dpm/dpm.c",
    "group/*.c",
    "mca/topo/base/topo_base_*_create*.c",
    "mca/topo/base/topo_base_cart_sub.c",
]
# Without optimisation, each branch has lines of its own. Ranks count at the same time.
FLAGS = "-O0 -g --coverage -fprofile-update=atomic -fdata-sections"
CALLS_WITH_REPEATED_ALLOCATIONS = "MPI_Comm_split*,MPI_Cart_*,MPI_*Graph_*,MPI_Intercomm_create"
AUDITS = [
    ["--sites", "all", "--distinct"],
    ["--sites", "alloc", "--np", "2", "--calls", CALLS_WITH_REPEATED_ALLOCATIONS],
    ["--sites", "all", "--calls", "MPI_Finalize:connected", "--timeout", "10"],
]


def check(*words, **options):
    process = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr[-3000:]
    return process.stdout


class CountingBuild:
    """The source build's libmpi, made again with counters in FILES; the rest is the stock build's."""

    def __init__(self, version):
        self.stock = CACHE / f"source-{version}"
        self.prefix = CACHE / f"coverage-{version}"
        self.tree = self.prefix / "tree/ompi"
        # commfault does not fork a job that maps other shared memory than its ledgers.
        self.counters = self.prefix / "counters.ledger"
        self.mpirun = self.prefix / "bin/mpirun"
        if not self.mpirun.exists():
            self.build()

    @property
    def sources(self):
        return sorted(path for pattern in FILES for path in self.tree.glob(pattern))

    def build(self):
        shutil.rmtree(self.prefix, ignore_errors=True)
        (self.prefix / "lib").mkdir(parents=True)
        check("cp", "-a", self.stock / "tree", self.prefix)
        helper = self.prefix / "shared_counters.o"
        definition = f'-DCOUNTERS_FILE="{self.counters}"'
        check("gcc", "-c", "-fPIC", definition, HERE / "shared_counters.c", "-o", helper)
        check("make", "-j2", "-C", self.tree, "libmpi.la")
        for source in self.sources:
            source.with_suffix(".lo").unlink()
        flags = re.search(r"^CFLAGS = (.*)", (self.tree / "Makefile").read_text(), re.M)[1] + " " + FLAGS
        check("make", "-j2", "-C", self.tree / "mca/topo", f"CFLAGS={flags}")
        link = f"-Wl,{helper} -Wl,--wrap=__gcov_exit -Wl,-T,{HERE / 'shared_counters.ld'}"
        check("make", "-j2", "-C", self.tree, "libmpi.la", f"CFLAGS={flags}", f"LDFLAGS={link}")
        shutil.copy(self.tree / ".libs/libmpi.so", self.prefix / "lib/libmpi.so.40")
        (self.prefix / "bin").mkdir()
        for name in ["ompi_info", "orted", "prted", "prterun", "mpirun"]:
            if (self.stock / "stock/bin" / name).exists():
                shutil.copy(self.stock / "stock/bin" / name, self.prefix / "bin")

    def write_counts(self):
        for old in self.tree.rglob("*.gcda"):
            old.unlink()
        library = self.prefix / "lib/libmpi.so.40"
        check("true", env={"LD_PRELOAD": str(library), "WRITE_COVERAGE": "1", "PATH": os.environ["PATH"]})

    def lines_of(self, source):
        """gcov's record of each line that has code."""
        counts = source.parent / ".libs" / source.with_suffix(".gcda").name
        if not counts.exists():
            return {}
        output = check("gcov", "--json-format", "--stdout", "--branch-probabilities", counts)
        return {
            line["line_number"]: line
            for file in json.loads(output)["files"]
            if pathlib.Path(file["file"]).name == source.name
            for line in file["lines"]
        }

    def branches(self):
        """Yields each error branch that was compiled: its place, its function, and whether it was taken."""
        self.write_counts()
        for source in self.sources:
            lines = self.lines_of(source)
            for branch in error_branches(source.read_text(errors="replace")):
                if branch.line in lines:
                    place = f"{source.relative_to(self.tree)}:{branch.line}"
                    function = lines[branch.line]["function_name"]
                    yield place, function, branch.condition, is_taken(branch, lines)


def is_taken(branch, lines):
    """By the first line of its body; or, if that is the condition's own line, by every way out of that."""
    body = [lines[number] for number in branch.body_lines if number in lines]
    ways = body[:1] or lines[branch.line]["branches"]
    return bool(ways) and all(way["count"] > 0 for way in ways)


def print_branches(version, build):
    branches = list(build.branches())
    for place, function, condition, was_taken in branches:
        print(f"{'taken' if was_taken else 'NOT  '} {place} {function}: {condition[:70]}")
    taken = sum(was_taken for *_, was_taken in branches)
    print_row(
        f"error branches taken on {version}",
        f"{taken} of {len(branches)}",
        taken / len(branches),
        0.8,
        at_least=True,
    )


def audit(rig, build, flags):
    """MPI_Finalize:connected hangs now and then without a fault, and no fault is tried after that."""
    for _ in range(5):
        process, _ = rig.run("commfault", "audit", "--mpirun", build.mpirun, *flags)
        headline = process.stdout.splitlines()[0]
        print(f"audit {' '.join(flags)}: {headline}", flush=True)
        if "in 1 scenario " not in headline:
            return


def measure(rig):
    for version in VERSIONS:
        check(HERE.parent / "full/build-openmpi", version, CACHE / f"source-{version}")
        build = CountingBuild(version)
        build.counters.unlink(missing_ok=True)
        for flags in AUDITS:
            audit(rig, build, flags)
        print_branches(version, build)
