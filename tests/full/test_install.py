"""From an archive and from a clone, to a prefix with a space, for a user who is not root."""
import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest

from harness import ROOT, User


def run(*words, cwd):
    subprocess.run(words, cwd=cwd, check=True, timeout=600, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("source", ["clone", "archive"])
def test_the_installed_tree_stands_alone(source):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o777)
        run("git", "clone", "--quiet", ROOT.as_uri(), "source", cwd=folder)
        if source == "archive":
            run("meson", "setup", "packing", "source", cwd=folder)
            run("meson", "dist", "--no-tests", "-C", "packing", cwd=folder)
            shutil.rmtree(folder / "source")
            shutil.unpack_archive(next(folder.glob("packing/meson-dist/*.tar.xz")), folder)
            next(folder.glob("commfault-*")).rename(folder / "source")
        run(
            "meson",
            "setup",
            "--prefix",
            folder / "my tools",
            "-Dtests=disabled",
            "source/build",
            "source",
            cwd=folder,
        )
        run("meson", "install", "-C", "source/build", cwd=folder)
        shutil.rmtree(folder / "source")

        user = User(folder / "my tools", folder)
        if os.geteuid() == 0:
            user.wrapper = [
                "setpriv",
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                "env",
                f"HOME={folder}",
            ]
        audit = user.commfault("audit", "--calls", "MPI_Comm_dup_with_info", "--sites", "nextcid")
        assert (
            audit.status == 1 and user.replay(audit.findings[0]).finding["id"] == audit.findings[0]["id"]
        ), audit
        assert user.commfault("--version").out.startswith("commfault 0.")
        completion = next(user.prefix.rglob("completions/commfault"))
        offered = user.shell(
            "bash",
            "-c",
            '. "$0"; COMP_WORDS=(commfault audit --si) COMP_CWORD=2; _commfault; '
            'echo "${COMPREPLY[@]}"',
            completion,
        )
        assert offered.stdout == "--sites\n"
