"""What programs/python_suite.py has to show, under any Python."""
import re
import shutil

from harness import PROGRAMS, marked_line

FILE = "test_suite.py"
LOSING = {
    f"{FILE}::{name}"
    for name in [
        "test_loses_by_helper",
        "test_loses_twice[a b]",
        "test_loses_twice[\\xfc]",
        "test_loses_by_fixture",
        "TestInClass::test_loses_in_instance",
    ]
}
TIDY = {f"{FILE}::test_{name}" for name in ["fixtures", "the_cache_of_mpi4py", "freed_at_exit"]}


def pytest_words(user, python):
    shutil.copy(PROGRAMS / "python_suite.py", user.folder / FILE)
    return [python, "-m", "pytest", "--color=no", "-p", "no:cacheprovider", FILE]


def failed_in(output):
    return set(re.findall(r"^FAILED (.*?)(?: - .*)?$", output, re.M))


def check_suite(result):
    outcomes = {scenario["name"]: scenario["outcome"] for scenario in result.scenarios.values()}
    assert outcomes == {**dict.fromkeys(LOSING, "findings"), **dict.fromkeys(TIDY, "clean")}, result
    assert (result.status, failed_in(result.out)) == (1, LOSING), result
    (finding,) = result.findings_of(f"{FILE}::test_loses_by_helper")
    assert [(frame["function"], frame["line"]) for frame in finding["stack"][-2:]] == [
        ("duplicate", marked_line("python_suite.py", "duplicate")),
        ("test_loses_by_helper", marked_line("python_suite.py", "by_helper")),
    ]
    assert finding["stack"][-1]["file"].endswith(FILE) and len(finding["stack"]) < 8
