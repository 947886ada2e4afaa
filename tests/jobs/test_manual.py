"""Follows docs/test-suites.md, with the files as it prints them."""
import re

import pytest

from harness import ROOT, mpirun, needs_cmake
from python_suite_checks import failed_in


@pytest.fixture(autouse=True)
def files(user):
    page = (ROOT / "docs/test-suites.md").read_text()
    for name, text in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", page, re.S):
        user.write(name, text)


def mend_grid(user):
    before, last, after = (user.folder / "grid.c").read_text().rpartition("    return")
    user.write("grid.c", before + "    MPI_Comm_free(&all);\n" + last + after)


@needs_cmake
def test_ctest_goes_from_red_to_green(user):
    def ctest():
        user.shell("cmake", "-S", ".", "-B", "build", "-DCMAKE_BUILD_TYPE=Debug")
        user.shell("cmake", "--build", "build")
        return user.shell("ctest", "--test-dir", "build", "-j2", "--output-on-failure", timeout=120).stdout

    red = ctest()
    assert "grid.c:6  grid_open never frees the communicator" in red and "2 - open (Failed)" in red, red
    assert "50% tests passed" in red
    mend_grid(user)
    assert "100% tests passed" in ctest()


def test_pytest_goes_from_red_to_green(user):
    job = mpirun(1, "/usr/bin/python3", "-m", "pytest", "--color=no", "test_rows.py")
    red = user.run(job)
    assert failed_in(red.out) == {"test_rows.py::test_split"} and "(test_rows.py:17)" in red.out, red
    user.write("test_rows.py", (user.folder / "test_rows.py").read_text() + "    row.Free()\n")
    assert user.run(job).status == 0


def test_cmocka_goes_from_red_to_green(user):
    def run():
        include = f"-I{user.prefix}/include"
        user.shell("mpicc", "-g", include, "test_errors.c", "grid.c", "-lcmocka", "-o", "test_errors")
        return user.run(mpirun(2, "./test_errors"))

    red = run()
    assert red.status == 1 and "FAILED" in red.out + red.err, red
    assert red.finding["scope"] == red.scenario["name"] == "grid survives a failed split"
    mend_grid(user)
    run().assert_clean()


def test_a_sweep_goes_from_red_to_green(user):
    def sweep():
        user.shell("mpicc", "-g", "total.c", "-o", "total")
        return user.commfault("sweep", "--sites", "mpi_call", "--", *mpirun(2, "./total"))

    assert "total.c:15  main ignores the error from MPI_Allreduce" in sweep().out
    checked = "if (add_up(1, &total)) return MPI_Finalize();"
    user.write("total.c", (user.folder / "total.c").read_text().replace("add_up(1, &total);", checked))
    assert sweep().status == 0
