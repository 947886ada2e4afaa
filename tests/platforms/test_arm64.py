"""A cross build, with Debian's arm64 Open MPI under qemu-user."""
import pytest

from harness import CACHE, PROGRAMS, ROOT, User, marked_line, mpirun, summary
from harness import check_known_results, known_results
from roots import check

SYSROOT = CACHE / "root-arm64"
LIBRARIES = SYSROOT / "usr/lib/aarch64-linux-gnu"
CROSS_FILE = f"""
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot={SYSROOT}']
pkgconfig = 'pkg-config'
[properties]
sys_root = '{SYSROOT}'
pkg_config_libdir = ['{LIBRARIES}/pkgconfig', '{LIBRARIES}/openmpi/lib/pkgconfig',
    '{SYSROOT}/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
"""
# Since Linux 6.7 a user namespace has its own table of emulators, so the machine's stays as it is.
ENTER = """
root=$1
shift
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
for folder in proc dev sys tmp; do mount --rbind /$folder "$root/$folder"; done
exec chroot "$root" env -C "$PWD" "$@"
"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    check(ROOT / "tests/platforms/make-arm-root", SYSROOT)
    folder = tmp_path_factory.mktemp("arm64")
    (folder / "cross.ini").write_text(CROSS_FILE)
    options = ["--cross-file", folder / "cross.ini", "--prefix", folder / "installed", "-Dwerror=true"]
    check("meson", "setup", *options, folder / "build", ROOT)
    check("meson", "install", "-C", folder / "build")
    for name in ["correct", "forgetful"]:
        flags = ["-g", "-pthread", f"--sysroot={SYSROOT}", f"-I{LIBRARIES}/openmpi/include"]
        libraries = [f"-L{LIBRARIES}/openmpi/lib", "-lmpi"]
        check("aarch64-linux-gnu-gcc", *flags, PROGRAMS / f"{name}.c", "-o", folder / name, *libraries)
    return folder


@pytest.fixture
def user(build, tmp_path):
    user = User(build / "installed", tmp_path)
    user.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", ENTER, "sh", SYSROOT]
    return user


def test_the_unit_tests(user, build):
    user.folder = user.folder / "fixtures"
    check("cp", "-r", ROOT / "tests/fixtures", user.folder)
    user.folder /= "format-1"
    programs = [path for path in (build / "build/tests").glob("test-*") if path.is_file()]
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_btl": "self"}
    for program in programs:
        process = user.shell(program, env=alone)
        assert process.returncode == 0, process.stdout + process.stderr
    assert programs


def test_a_correct_job_is_clean_and_a_leak_has_its_line(user, build):
    user.run(mpirun(2, build / "correct", "everything_before_5")).assert_clean()
    finding = user.run(mpirun(2, build / "forgetful", "cart")).finding
    assert summary([finding]) == ["leak:communicator"]
    assert finding["stack"][0]["line"] == marked_line("forgetful.c", "cart")


def test_stacks_that_repeat_stay_apart_and_the_limit_of_context_ids_is_found(user, build):
    result = user.run(mpirun(1, build / "forgetful", "growing", 30))
    assert {f["call"]: f["count"] for f in result.findings} == {"MPI_Comm_split": 30, "MPI_Comm_dup": 60}
    result = user.run(mpirun(1, build / "forgetful", "growing", 30), env={"COMMFAULT_WARN_AT": "50"})
    assert "at 65535" in result.err


def test_the_audit_finds_the_known_defects_and_says_what_it_lacks(user):
    calls, sites = ["MPI_Comm_dup", "MPI_Cart_create", "MPI_Comm_idup"], ["nextcid", "activate", "comm_set"]
    audit = user.commfault("audit", "--calls", ",".join(calls), "--sites", ",".join(sites))
    check_known_results(audit, [row for row in known_results("4.1.4") if row[0] in calls and row[1] in sites])
    assert "x86-64" in audit.text
    assert "x86-64" in user.commfault("doctor").out
