"""MPICH's test suite, from Debian's source package, built against the system's Open MPI."""
import dataclasses
import subprocess

from harness import CACHE, unavailable

SOURCE = CACHE / "mpich-source/test/mpi"
FOLDERS = ["comm", "group", "topo", "attr", "errhan", "datatype", "threads/comm", "threads/pt2pt"]
MOST_RANKS = 8

# What its configure script would find on Linux.
HEADERS = "STRING STDLIB STDIO STDARG STDINT UNISTD LIMITS SYS_TIME SYS_RESOURCE".split()
FLAGS = [f"-DHAVE_{header}_H" for header in HEADERS]
FLAGS += ["-DSTDC_HEADERS", "-DHAVE_MPI_INIT_THREAD", "-DHAVE_MPI_WIN_CREATE", "-DHAVE_PTHREAD_BARRIER_INIT"]
FLAGS += ["-DHAVE_LONG_DOUBLE", "-DHAVE_LONG_LONG", "-DUSE_STRICT_MPI", "-DATTRIBUTE(x)="]
FLAGS += ["-DOMPI_OMIT_MPI1_COMPAT_DECLS=0"]  # its helpers name functions that MPI 3 has removed
FLAGS += ["-DTHREAD_PACKAGE_NAME=THREAD_PACKAGE_POSIX", "-g", "-w", "-pthread", "-I.", "-Ibelow"]
FLAGS += [f"-I{SOURCE}/include", f"-I{SOURCE}/dtpools/include"]


@dataclasses.dataclass
class Case:
    name: str  # such as comm/dup
    ranks: int
    arguments: list
    is_long: bool  # the suite gives it a time limit of its own


def cases(folder):
    """The first line for each program in the folder's list."""
    if not SOURCE.exists():
        unavailable(f"{SOURCE} is absent; ./dev test-full makes it")
    (listing,) = (SOURCE / folder).glob("testlist*")
    found = {}
    for line in listing.read_text().splitlines():
        name, ranks, *options = [*line.rpartition("@")[2].split(), "", ""]
        if (SOURCE / folder / f"{name}.c").exists() and int(ranks) <= MOST_RANKS:
            arguments = [option[4:] for option in options if option.startswith("arg=")]
            found.setdefault(name, Case(f"{folder}/{name}", int(ranks), arguments, "timeLimit=" in line))
    return list(found.values())


class Builder:
    def __init__(self, folder):
        self.folder = folder
        (folder / "below").mkdir()  # for an include of ../dtpoolsconf.h
        for name in ["mpitestconf.h", "dtpoolsconf.h"]:
            (folder / name).touch()
        helpers = [SOURCE / f"util/{name}.c" for name in ["mtest", "mtest_common", "mtest_thread", "dtypes"]]
        assert self.compile("-c", *helpers, *SOURCE.glob("dtpools/src/*.c"))
        subprocess.run(["ar", "rc", "helpers.a", *folder.glob("*.o")], cwd=folder, check=True, timeout=60)

    def compile(self, *words):
        return not subprocess.run(["mpicc", *FLAGS, *words], cwd=self.folder, capture_output=True).returncode

    def program(self, case):
        """None if the test needs something that only MPICH has."""
        path = self.folder / case.name.replace("/", "-")
        is_built = path.exists() or self.compile(SOURCE / f"{case.name}.c", "helpers.a", "-lm", "-o", path)
        return path if is_built else None
