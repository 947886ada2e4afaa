"""./dev on a system that has no apt."""
import shutil

from harness import ROOT


def test_it_names_the_packages_for_dnf(user):
    for tool in ["bash", "cat", "dirname", "grep", "uname"]:
        (user.folder / tool).symlink_to(shutil.which(tool))
    process = user.shell(ROOT / "dev", "audit", env={"PATH": str(user.folder)})
    assert process.returncode == 1 and "sudo dnf install gcc" in process.stderr, process
    assert "openmpi-devel" in process.stderr and "./dev package conda" in process.stderr
