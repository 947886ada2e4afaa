"""The other Open MPIs: conda-forge's, and Debian's source with small edits of our own."""
import dataclasses
import pathlib
import re
import shutil
import subprocess

from harness import CACHE, unavailable

DEBIAN = pathlib.Path("/usr")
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


def before(file, line, code):
    return Edit(file, line, r"^", code)


def after(file, line, code):
    return Edit(file, line, r"$", code)


def drop(file, line, pattern=r"OBJ_RE(TAIN|LEASE)"):
    return Edit(file, line, pattern + r" *\(.*\);", ";")


def double(file, line):
    return Edit(file, line, r"OBJ_RE(TAIN|LEASE) *\(.*\);", r"\g<0> \g<0>")


@dataclasses.dataclass
class SourceBuild:
    """A build that tests/full/build-openmpi made."""

    version: str
    folders: list  # those under ompi/ whose code goes into libmpi, and that tests edit

    @property
    def home(self):
        return CACHE / f"source-{self.version}"

    @property
    def tree(self):
        return self.home / "tree/ompi"

    @property
    def stock(self):
        return OpenMpi(self.home / "stock")

    def restore_tree(self):
        """Also after an earlier run that was killed."""
        unedited = self.home / "unedited"
        for saved in filter(pathlib.Path.is_file, unedited.rglob("*")):
            shutil.copyfile(saved, self.tree / saved.relative_to(unedited))
            saved.unlink()

    def apply(self, edit):
        path, saved = self.tree / edit.file, self.home / "unedited" / edit.file
        if not saved.exists():
            saved.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, saved)
        lines = path.read_text().split("\n")
        lines[edit.line - 1], count = re.subn(edit.pattern, edit.replacement, lines[edit.line - 1], count=1)
        assert count == 1, edit
        path.write_text("\n".join(lines))

    def variant(self, prefix, edits):
        """A prefix with its own libmpi, and everything else from the stock build."""
        stock = self.stock
        self.restore_tree()
        try:
            for edit in edits:
                self.apply(edit)
            for folder, target in [*((folder, "all") for folder in self.folders), (".", "libmpi.la")]:
                make = ["make", "-j2", "-C", self.tree / folder, target]
                built = subprocess.run(make, timeout=600, capture_output=True, text=True)
                assert built.returncode == 0, built.stderr
        finally:
            self.restore_tree()
        (prefix / "lib").mkdir(parents=True)
        (prefix / "bin").mkdir()
        shutil.copy(self.tree / ".libs/libmpi.so", prefix / "lib/libmpi.so.40")
        for name in ["mpirun", "ompi_info", "orted", "prte", "prted", "prterun"]:
            if (stock.prefix / "bin" / name).exists():
                shutil.copy(stock.prefix / "bin" / name, prefix / "bin")
        return OpenMpi(prefix)


SOURCE_4 = SourceBuild("4.1.4", ["mca/topo", "mpi/c"])
SOURCE_5 = SourceBuild("5.0.7", ["mca/coll/ftagree", "mca/topo", "mca/osc/sm", "mca/osc/rdma", "mpi/c"])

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
