"""Runs commands inside a copy of a minimal Debian root."""
import os
import subprocess

from harness import CACHE, MPI_SETTINGS, ROOT

# Packages' scripts run as root here, so they get processes and devices of their own, and cannot change the
# kernel's settings. The shell stays, as the first process, to collect orphans. The mounts go with it.
NAMESPACES = ["unshare", "--mount", "--pid", "--ipc", "--uts", "--kill-child"]
ENTER = """
root=$1
shift
mount -t proc proc "$root/proc"
mount --bind -o ro "$root/proc/sys" "$root/proc/sys"
mount --bind -o ro /sys "$root/sys"
mount -t tmpfs shm "$root/dev/shm"
mount -t devpts -o newinstance,ptmxmode=666 pts "$root/dev/pts"
cp /etc/hosts /etc/resolv.conf "$root/etc/"
chroot "$root" "$@"
exit
"""
AS_ROOT = {name: value for name, value in MPI_SETTINGS.items() if "oob" not in name}  # which 5 refuses


def check(*words, timeout=3000, **options):
    process = subprocess.run(words, capture_output=True, text=True, timeout=timeout, **options)
    assert process.returncode == 0, process.stdout[-6000:] + process.stderr[-3000:]
    return process.stdout


class Root:
    def __init__(self, suite, folder):
        check(ROOT / "tests/platforms/make-root", suite, CACHE / f"root-{suite}")
        self.path = folder / "root"
        check("cp", "-a", CACHE / f"root-{suite}", self.path)

    def add_source(self, place):
        """The checkout's files as they are now, without its build folders."""
        target = self.path / place
        target.mkdir(parents=True)
        script = 'git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$0"'
        check("sh", "-c", script, target, cwd=ROOT)

    def run(self, script, **variables):
        environment = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin", "HOME": "/root", **AS_ROOT}
        environment |= {"LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive", **variables}
        environment |= {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        words = [*NAMESPACES, "sh", "-ec", ENTER, "sh", self.path, "bash", "-ec", script]
        return check(*words, env=environment, stdin=subprocess.DEVNULL)
