"""Runs commands inside a copy of a minimal Debian root."""
import os
import subprocess

from harness import CACHE, MPI_SETTINGS, ROOT

# The mounts belong to a namespace of their own, and go with it.
ENTER = """
root=$1
shift
for folder in proc dev sys; do mount --rbind /$folder "$root/$folder"; done
cp /etc/hosts /etc/resolv.conf "$root/etc/"
exec chroot "$root" "$@"
"""


def check(*words, timeout=3000, **options):
    process = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=timeout, **options)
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
        environment = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin", "HOME": "/root", **MPI_SETTINGS}
        environment |= {"LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive", **variables}
        environment |= {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        words = ["unshare", "--mount", "sh", "-ec", ENTER, "sh", self.path, "bash", "-ec", script]
        return check(*words, env=environment, stdin=subprocess.DEVNULL)
