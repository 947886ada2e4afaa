"""The other Open MPIs: conda-forge's, and Debian's source with small edits of our own."""
import dataclasses
import pathlib
import re
import shutil
import subprocess

from harness import CACHE, unavailable

TREE = CACHE / "source/tree/ompi"
STOCK = CACHE / "source/stock"
UNEDITED = CACHE / "source/unedited"
DENSE_GROUPS = {"OMPI_MCA_mpi_use_sparse_group_storage": "0"}


@dataclasses.dataclass
class OpenMpi:
    prefix: pathlib.Path

    def __post_init__(self):
        if not self.mpirun.exists():
            unavailable(f"{self.prefix} is absent; ./dev test-full makes it")

    @property
    def mpirun(self):
        return self.prefix / "bin/mpirun"

    @property
    def env(self):
        """Open MPI 5's launcher refuses to be kept to loopback; on one host it connects nowhere."""
        return (
            {"OMPI_MCA_oob_tcp_if_include": None} if (self.prefix / "bin/prterun").exists() else {}
        )

    def job(self, ranks, *words, btl="self,vader"):
        return [
            self.mpirun,
            "--allow-run-as-root",
            "--oversubscribe",
            "--mca",
            "btl",
            btl,
            "-x",
            f"LD_LIBRARY_PATH={self.prefix}/lib",
            "-n",
            ranks,
            *words,
        ]

    def audit(self, user, *flags, env=None, **options):
        return user.commfault(
            "audit", "--mpirun", self.mpirun, *flags, env={**self.env, **(env or {})}, **options
        )


def conda(version):
    return OpenMpi(CACHE / f"conda-{version}")


@dataclasses.dataclass
class Edit:
    """Rewrites one line, so that the others keep their numbers."""

    file: str
    line: int
    pattern: str
    replacement: str


def drop(file, line, pattern=r"OBJ_RE(TAIN|LEASE)"):
    return Edit(file, line, pattern + r" *\(.*\);", ";")


def double(file, line):
    return Edit(file, line, r"OBJ_RE(TAIN|LEASE) *\(.*\);", r"\g<0> \g<0>")


def restore_tree():
    """Also after an earlier run that was killed."""
    for saved in filter(pathlib.Path.is_file, UNEDITED.rglob("*")):
        shutil.copyfile(saved, TREE / saved.relative_to(UNEDITED))
        saved.unlink()


def apply(edit):
    path, saved = TREE / edit.file, UNEDITED / edit.file
    if not saved.exists():
        saved.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, saved)
    lines = path.read_text().split("\n")
    lines[edit.line - 1], count = re.subn(
        edit.pattern, edit.replacement, lines[edit.line - 1], count=1
    )
    assert count == 1, edit
    path.write_text("\n".join(lines))


def build_variant(prefix, edits):
    """A prefix with its own libmpi, and everything else from the stock build."""
    stock = OpenMpi(STOCK)
    restore_tree()
    try:
        for edit in edits:
            apply(edit)
        for folder, target in [("mca/topo", "all"), ("mpi/c", "all"), (".", "libmpi.la")]:
            subprocess.run(
                ["make", "-j2", "-C", TREE / folder, target],
                check=True,
                timeout=600,
                capture_output=True,
            )
    finally:
        restore_tree()
    (prefix / "lib").mkdir(parents=True)
    (prefix / "bin").mkdir()
    shutil.copy(TREE / ".libs/libmpi.so", prefix / "lib/libmpi.so.40")
    for name in ["mpirun", "orted", "ompi_info"]:
        shutil.copy(stock.prefix / "bin" / name, prefix / "bin")
    return OpenMpi(prefix)


CART = "mca/topo/base/topo_base_cart_create.c"
WITHOUT_CART_CLEAN_UP = [
    drop(CART, 167, "free"),
    drop(CART, 168),
    drop(CART, 172, "ompi_comm_free"),
]

# After a late failure of activate the communicator is already gone, and the pointer says so.
FREE_ON_ERROR = "if (rc && NULL != newcomp && MPI_COMM_NULL != newcomp) ompi_comm_free(&newcomp);"
SPLIT_FIX = [
    Edit("communicator/comm.c", 622, r"^", FREE_ON_ERROR),
    Edit("communicator/comm.c", 634, r"NULL != newcomp", r"\g<0> && MPI_COMM_NULL != newcomp"),
]
DUP_FIX = [
    Edit("communicator/comm.c", line, r"return rc;", FREE_ON_ERROR + r" \g<0>")
    for line in (1021, 1037)
]
