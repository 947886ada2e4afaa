"""The pytest plugin and Python's frames, with conda-forge's Pythons."""
import pytest

from harness import CACHE
from open_mpis import OpenMpi
from python_suite_checks import check_suite, pytest_words


@pytest.mark.parametrize("version", ["3.9", "3.12", "3.14"])
def test_the_leaking_tests_fail(user, version):
    mpi = OpenMpi(CACHE / f"python-{version}")
    check_suite(user.run(mpi.job(1, *pytest_words(user, mpi.prefix / "bin/python3")), env=mpi.env))
