"""Each package, installed where nothing else is, runs an audit and agrees on the version."""
import json
import re
import shutil

from harness import ROOT, User, summary
from roots import check

VERSION = re.search(r"^  version: '(.*)'", (ROOT / "meson.build").read_text(), re.M)[1]
AUDIT = "commfault audit --np 2 --calls MPI_Comm_create --sites activate"


def build(kind):
    return check(ROOT / "dev", "package", kind).splitlines()[-1]


def test_the_debian_package(clean_root):
    root = clean_root("bookworm")
    shutil.copy(build("deb"), root.path / "package.deb")
    root.run("apt-get update; apt-get install -y --no-install-recommends /package.deb")
    assert root.run("dpkg-query -W commfault; commfault --version").split() == ["commfault", VERSION] * 2
    assert root.run(f"{AUDIT} || echo status $?").endswith("status 1\n")
    report = json.loads((root.path / "commfault-out/report.json").read_text())
    assert report["commfault_version"] == VERSION and "leak:communicator" in summary(report["findings"])


def test_the_conda_package(tmp_path):
    package, prefix = build("conda"), tmp_path / "environment"
    channels = ["--override-channels", "--channel", ROOT / "build-package/conda", "--channel", "conda-forge"]
    check("micromamba", "create", "--yes", "--prefix", prefix, *channels, "commfault", "openmpi=5.0.11")
    user = User(prefix, tmp_path)
    assert f"commfault-{VERSION}-" in package and user.commfault("--version").out == f"commfault {VERSION}\n"
    audit = user.result_of(AUDIT.split(), "commfault-out", env={"OMPI_MCA_oob_tcp_if_include": None})
    assert (audit.report["commfault_version"], audit.report["mpi"]["version"]) == (VERSION, "5.0.11")
    assert "leak:communicator" in summary(audit.findings)

    # It was linked with RHEL 8's glibc.
    files = [prefix / "bin/commfault", *filter(is_elf, (prefix / "libexec/commfault").iterdir())]
    needed = re.findall(r"GLIBC_2\.(\d+)", check("objdump", "--dynamic-syms", *files))
    assert len(files) == 5 and max(map(int, needed)) <= 28


def is_elf(path):
    return path.is_file() and path.read_bytes().startswith(b"\x7fELF")
