import fcntl
import os
import signal
import subprocess

import pytest

pytest.register_assert_rewrite("harness", "program_pairs")

from harness import PROGRAMS, ROOT, User, processes_in, wait_until  # noqa: E402


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """A test that is marked `alone` waits for those in other processes, and keeps new ones from starting."""
    with open(ROOT / "tests/conftest.py") as entrance, open(ROOT / "tests/harness.py") as machine:
        fcntl.flock(entrance, fcntl.LOCK_EX)
        fcntl.flock(machine, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(entrance, fcntl.LOCK_UN)
        yield


@pytest.fixture(scope="session", autouse=True)
def default_signals():
    """Commands inherit an ignored signal, as under nohup, but start with the default for a handled one."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installed tree, moved away from the prefix that it was configured for."""
    staging = tmp_path_factory.mktemp("installed")
    subprocess.run(
        ["meson", "install", "--no-rebuild", "-C", os.environ.get("COMMFAULT_BUILD", ROOT / "build")],
        env={**os.environ, "DESTDIR": str(staging)},
        stdout=subprocess.DEVNULL,
        check=True,
        timeout=120,
    )
    return next(staging.rglob("bin/commfault")).parent.parent


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Builds a program of tests/programs, once for each set of flags."""
    built = {}

    def build(source, *flags):
        if (source, flags) not in built:
            name, suffix = source.split(".")
            compiler = {"c": "mpicc", "cpp": "mpicxx", "F90": "mpifort"}[suffix]
            folder = tmp_path_factory.mktemp(name)
            subprocess.run(
                [compiler, "-g", "-pthread", PROGRAMS / source, "-o", name, *flags, "-ldl"],
                cwd=folder,
                check=True,
                timeout=120,
            )
            built[source, flags] = folder / name
        return built[source, flags]

    return build


@pytest.fixture
def user(prefix, tmp_path):
    yield User(prefix, tmp_path)
    wait_until(lambda: not processes_in(tmp_path), seconds=10)


@pytest.fixture(scope="module")
def module_user(prefix, tmp_path_factory):
    return User(prefix, tmp_path_factory.mktemp("module"))


def pytest_addoption(parser):
    parser.addoption(
        "--whole", action="store_true", help="run all of other people's suites, and not a sample"
    )


@pytest.fixture
def is_whole(request):
    return request.config.getoption("whole")
