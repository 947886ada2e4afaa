"""Sweeps of chosen tests under CTest and pytest."""
import re

from harness import PROGRAMS, marked_line, mpirun, needs_cmake
from python_suite_checks import failed_in

PROJECT = f"""
cmake_minimum_required(VERSION 3.19)
project(sums C)
enable_testing()
find_package(MPI REQUIRED)
add_executable(sums {PROGRAMS}/reactions.c)
target_link_libraries(sums MPI::MPI_C)
add_test(NAME unswept COMMAND mpirun -n 1 $<TARGET_FILE:sums> ignores)
add_test(NAME swept_ignores COMMAND mpirun -n 1 $<TARGET_FILE:sums> ignores)
add_test(NAME swept_falls_back COMMAND mpirun -n 1 $<TARGET_FILE:sums> falls_back)
set_tests_properties(swept_falls_back PROPERTIES PASS_REGULAR_EXPRESSION "sum 1")
add_test(NAME swept_without_mpi COMMAND true)
add_test(NAME swept_and_failing COMMAND false)
find_package(commfault REQUIRED)
commfault_check_tests(SWEEP ^swept SWEEP_OPTIONS --calls=MPI_Allreduce)
"""
SUITE = """\
from mpi4py import MPI
def test_careless():
    copy = MPI.COMM_WORLD.Dup()
    copy.Barrier()
    copy.Free()
def test_careful():
    copy = MPI.COMM_WORLD.Dup()
    try:
        copy.Barrier()
    finally:
        copy.Free()
def test_not_chosen():
    test_careless()
"""


@needs_cmake
def test_ctest_sweeps_the_chosen_tests(user):
    user.write("CMakeLists.txt", PROJECT)
    built = user.shell("sh", "-c", "cmake -B build -DCMAKE_BUILD_TYPE=Debug && cmake --build build")
    assert built.returncode == 0, built
    out = user.shell("sh", "-c", "cd build && ctest --output-on-failure").stdout
    failed = re.findall(r"- (\w+) \(Failed\)", out)
    assert failed == ["swept_ignores", "swept_and_failing"], out
    assert "MPI_Allreduce returned error" in out
    assert f"reactions.c:{marked_line('reactions.c', 'ignores')}" in out


def test_pytest_sweeps_the_chosen_tests(user):
    user.write("test_copies.py", SUITE)
    words = ["/usr/bin/python3", "-m", "pytest", "--color=no", "--commfault-sweep=test_care"]
    result = user.run(mpirun(2, *words))
    assert (result.status, failed_in(result.out)) == (1, {"test_copies.py::test_careless"}), result
    assert "MPI_Barrier returned error" in result.out and "test_copies.py:3)" in result.out
