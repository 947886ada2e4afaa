"""The CMake package, and CTest under `commfault run`."""
import re

import pytest

from harness import needs_cmake

pytestmark = needs_cmake

PROJECT = """\
cmake_minimum_required(VERSION 3.19)
project(suite NONE)
enable_testing()
set(job mpirun --mca btl self,vader -n 2 {suite})
add_test(NAME "before/the call" COMMAND ${{job}} leaks 1)
{call}
add_test(NAME passes COMMAND ${{job}} passes)
add_test(NAME by_output COMMAND ${{job}} leaks_requests)
add_test(NAME aborts COMMAND ${{job}} aborts)
add_test(NAME skips COMMAND ${{job}} exits 77)
add_test(NAME without_mpi COMMAND sh -c [[test $# = 2 -a "$1$2" = "a;b"]] sh "" "a$<SEMICOLON>b")
set_tests_properties(by_output PROPERTIES PASS_REGULAR_EXPRESSION done)
set_tests_properties(aborts PROPERTIES WILL_FAIL TRUE)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
add_subdirectory(below)
"""
BELOW = """\
add_test(NAME told COMMAND ${job} leaks_if_told)
set_tests_properties(told PROPERTIES ENVIRONMENT "${FORGET}=1")
"""
LEAKING = {"before/the call", "by_output", "told"}


@pytest.fixture
def configure(user, program):
    def run(arguments=None, variable="FORGET"):
        call = "" if arguments is None else f"find_package(commfault 0.1)\ncommfault_check_tests({arguments})"
        (user.folder / "below").mkdir(exist_ok=True)
        user.write("CMakeLists.txt", PROJECT.format(suite=program("suite.c"), call=call))
        user.write("below/CMakeLists.txt", BELOW)
        return user.shell("cmake", "-B", "my build", f"-DFORGET={variable}")

    return run


CTEST = ["ctest", "--test-dir", "my build", "-j2", "--output-on-failure", "--timeout", "120"]


def failed_tests(user):
    output = user.shell(*CTEST).stdout
    assert "skips (Skipped)" in output, output
    return set(re.findall(r"^\s+\d+ - (.*) \((?!Skipped).*\)$", output, re.M))


def test_ctest_fails_the_leaking_tests(user, configure):
    assert configure("").returncode == 0
    assert failed_tests(user) == LEAKING
    assert "leaks never frees the communicator" in user.shell(*CTEST, "-R", "before").stdout
    assert "1 - told (Failed)" in user.shell("ctest", "--test-dir", "my build/below").stdout
    merged = user.report(*user.folder.glob("my build/commfault-out/*"))
    assert merged.status == 1 and len(merged.scenarios) == 7
    assert {name for name, scenario in merged.scenarios.items() if scenario["findings"]} == LEAKING


def test_suppressions_baselines_and_exclusions(user, configure):
    user.write("known.yaml", "- {reason: known, class: request}")
    configure("SUPPRESSIONS known.yaml EXCLUDE ^bef")
    assert failed_tests(user) == {"told"}
    configure("", variable="OTHER")
    user.shell(*CTEST)
    user.write("base.json", user.render("json", *user.folder.glob("my build/commfault-out/*")))
    configure("BASELINE base.json")
    assert failed_tests(user) == {"told"}
    assert "cannot use 'BASELINES" in configure("BASELINES x").stderr


def test_without_the_package_the_scenarios_still_have_the_tests_names(user, configure):
    configure()
    result = user.run(CTEST)
    assert result.status == 1 and "100% tests passed" in result.out, result
    assert {name for name, scenario in result.scenarios.items() if scenario["findings"]} == LEAKING
    assert result.scenarios["aborts"]["outcome"] == "error"


WITHOUT_MPI = """\
cmake_minimum_required(VERSION 3.19)
project(plain NONE)
enable_testing()
if(CHECKED)
  find_package(commfault REQUIRED)
  commfault_check_tests()
endif()
file(COPY tools/passes.sh DESTINATION ${CMAKE_BINARY_DIR}/Debug)
foreach(will_fail FALSE TRUE)
  macro(plain name)
    add_test(NAME ${name}_${will_fail} COMMAND ${ARGN})
    set_tests_properties(${name}_${will_fail} PROPERTIES WILL_FAIL ${will_fail})
  endmacro()
  plain(segfaults sh -c "kill -SEGV $$")
  plain(is_terminated sh -c "kill -TERM $$")
  plain(exits_with_139 sh -c "exit 139")
  plain(never_built ${CMAKE_BINARY_DIR}/never_built)
  plain(in_its_folder passes.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/tools)
  plain(in_the_configuration passes.sh)
  plain(with_another_path true)
  set_tests_properties(with_another_path_${will_fail} PROPERTIES ENVIRONMENT PATH=/nowhere)
  plain(not_on_the_path no-such-program)
endforeach()
"""


def test_tests_without_mpi_keep_their_verdicts(user):
    user.write("CMakeLists.txt", WITHOUT_MPI)
    (user.folder / "tools").mkdir()
    user.write("tools/passes.sh", "#!/bin/sh\n").chmod(0o755)

    def verdicts(is_checked):
        user.shell("cmake", "-B", is_checked, f"-DCHECKED={is_checked}")
        output = user.shell("ctest", "--test-dir", is_checked, "-C", "Debug", "--timeout", 60).stdout
        return dict(re.findall(r"Test +#\d+: (\w+) \.+[ *]*(\w+(?: Run|: \w+)?)", output))

    bare, checked = verdicts("OFF"), verdicts("ON")
    assert len(bare) == 16 and bare["segfaults_TRUE"] == "Exception: SegFault"
    # CTest's words for a program that is on no path cannot be had from inside a test.
    for name in ["not_on_the_path_FALSE", "not_on_the_path_TRUE"]:
        assert (bare.pop(name), checked.pop(name)) == ("Not Run", "Subprocess")
    assert checked == bare
