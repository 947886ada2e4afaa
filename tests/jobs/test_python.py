"""Python's frames, and the plugin for pytest."""
import json

import pytest

from harness import VERSION, functions, mpirun
from python_suite_checks import FILE, LOSING, check_suite, failed_in, pytest_words

PYTHON = "/usr/bin/python3"
SCRIPT = """\
from mpi4py import MPI
def duplicate():
    return MPI.COMM_WORLD.Dup()
def first():
    duplicate()
def später():
    duplicate()
first()
"""
# What e806457 called every leak from such a script.
RELEASED_ID = "55a96c8ae7450efe"


def script(user, text):
    user.write("job.py", text)
    return mpirun(2, PYTHON, "job.py")


def test_the_leaking_tests_fail_and_no_others(user):
    result = user.run(mpirun(1, *pytest_words(user, PYTHON)))
    check_suite(result)
    assert "commfault: duplicate never frees the communicator" in result.out
    replay = user.replay(result.scenarios[f"{FILE}::test_loses_twice[a b]"])
    assert [replay.scenario["name"]] == list(failed_in(replay.out)) == [f"{FILE}::test_loses_twice[a b]"]
    assert replay.scenario["findings"] == result.scenarios[replay.scenario["id"]]["findings"]


def test_each_test_is_one_scenario_for_all_ranks(user):
    result = user.run(mpirun(2, *pytest_words(user, PYTHON)))
    assert result.status == 1 and {finding["scope"] for finding in result.findings} == LOSING, result
    assert all(finding["ranks"] == [0, 1] for finding in result.findings)


def test_suppressions_and_baselines_cover_the_known_tests_only(user):
    job = mpirun(1, *pytest_words(user, PYTHON))
    user.run(job, "--write-suppressions", "known.yaml", output="base")
    filters = [["--suppressions", "known.yaml"], ["--baseline", "base"]]
    for flags in filters:
        result = user.run(job, *flags)
        assert (result.status, failed_in(result.out)) == (0, set()), result
    user.write(FILE, "# Lines move.\n" + (user.folder / FILE).read_text() + "def test_new(): duplicate()\n")
    for flags in filters:
        result = user.run(job, *flags)
        assert (result.status, failed_in(result.out)) == (1, {f"{FILE}::test_new"}), result


def test_a_failed_assertion_is_not_hidden_by_a_suppression(user):
    job = mpirun(1, *pytest_words(user, PYTHON))
    user.write(FILE, (user.folder / FILE).read_text() + "def test_wrong(): assert False\n")
    user.write("all.yaml", "- {reason: known, kind: leak}")
    result = user.run(job, "--suppressions", "all.yaml")
    assert (result.status, failed_in(result.out)) == (3, {f"{FILE}::test_wrong"}), result


def test_a_global_list_fails_its_test_and_a_wider_fixture_only_the_run(user):
    user.write(
        "test_kept.py",
        "import pytest\nfrom mpi4py import MPI\nkept = []\n"
        "@pytest.fixture(scope='module')\ndef wide(): return MPI.COMM_WORLD.Dup()\n"
        "def test_wide(wide): pass\ndef test_kept(): kept.append(MPI.COMM_WORLD.Dup())\n",
    )
    result = user.run(mpirun(1, PYTHON, "-m", "pytest", "--color=no"))
    assert failed_in(result.out) == {"test_kept.py::test_kept"}, result
    assert functions(result.findings_of("run")[0]["stack"])[-1] == "wide"
    assert result.scenarios["test_kept.py::test_wide"]["outcome"] == "clean"


def test_a_pointer_in_a_buffer_of_the_interpreter_is_no_handle(user):
    user.write(
        "test_exit.py",
        "import atexit, ctypes, struct\nfrom mpi4py import MPI\n"
        "def duplicate(): return MPI._handleof(MPI.COMM_WORLD.Dup())\n"
        "def free(handle): ctypes.CDLL(None).MPI_Comm_free(ctypes.byref(handle))\n"
        "def test_freed(): atexit.register(free, ctypes.c_void_p(duplicate()))\n"
        "def test_logged():\n"
        "    log = open('log', 'wb'); log.write(struct.pack('P', duplicate())); atexit.register(log.close)\n",
    )
    result = user.run(mpirun(1, PYTHON, "-m", "pytest", "--color=no"))
    assert failed_in(result.out) == {result.finding["scope"]} == {"test_exit.py::test_logged"}, result


def test_without_the_plugin_the_tests_pass_and_the_leaks_still_differ(user):
    result = user.run(mpirun(1, *pytest_words(user, PYTHON), "-p", "no:commfault"))
    assert (result.status, failed_in(result.out), result.scenario["id"]) == (1, set(), "run"), result
    assert {"test_loses_by_helper", "forgotten"} <= {f["stack"][-1]["function"] for f in result.findings}


def test_ids_follow_the_callers_and_not_the_lines(user):
    before = user.run(script(user, SCRIPT))
    assert before.defect["function"] == "duplicate" and before.defect["line"] == 3
    after = user.run(script(user, "\n\n" + SCRIPT + "später()\n"))
    assert [functions(finding["stack"])[-3:] for finding in after.findings] == [
        ["duplicate", "first", "<module>"],
        ["duplicate", "später", "<module>"],
    ]
    assert after.findings[0]["id"] == before.finding["id"] != after.findings[1]["id"]


def test_a_rule_can_name_a_python_function(user):
    job = script(user, SCRIPT + "try: später()\nexcept: print('no\\n', end='')")
    result = user.inject("mpi_call:caller=später", job)
    assert result.out.count("no\n") == 2 and result.scenario["site"] == "mpi_call", result


@pytest.mark.skipif(VERSION != "4.1.4", reason="the stored id has a function of Debian 12's mpi4py")
def test_files_from_the_release_without_python_frames_still_match(user):
    job = script(user, SCRIPT + "später()\n")
    user.write("old.yaml", f"- {{reason: old, id: '{RELEASED_ID}', library: 'MPI.cpython*'}}")
    result = user.run(job, "--suppressions", "old.yaml")
    assert (result.status, len(result.report["suppressed"])) == (0, 2), result

    finding = {"id": RELEASED_ID, "kind": "leak", "class": "communicator", "owner": "application"}
    finding |= {"call": "MPI_Comm_dup", "count": 4, "most_per_rank": 2, "ranks": [0, 1]}
    scenario = {"id": "run", "call": None, "site": None, "outcome": "findings", "replay": None}
    scenario |= {"findings": [RELEASED_ID], "most_per_rank": [2]}
    findings = [finding | {"stack": [], "holds": []}]
    user.write("old.json", json.dumps({"format": 1, "scenarios": [scenario], "findings": findings}))
    same = user.run(job, "--baseline", "old.json")
    assert same.status == 0 and "gone" not in same.report, same
    more = user.run(script(user, SCRIPT + "später()\nduplicate()\n"), "--baseline", "old.json")
    assert [finding["change"] for finding in more.findings] == ["new", "unchanged", "unchanged"]


CONFTEST = """\
import pytest
def note(*words):
    with open("hooks.log", "a") as log: print(*words, file=log)
def pytest_runtest_protocol(item): note("protocol", item.name)
def pytest_runtest_logstart(nodeid): note("start", nodeid)
def pytest_runtest_logreport(report): note("report", report.nodeid, report.when, report.outcome)
def pytest_runtest_logfinish(nodeid): note("finish", nodeid)
"""
UNSTEADY = """\
import pytest
from mpi4py import MPI
tries, kept = [], []
def test_third_time():
    tries.append(1)
    assert len(tries) == 3
def test_keeps(): kept.append(MPI.COMM_WORLD.Dup())
def test_frees(): kept.pop().Free()
def test_skips(): pytest.skip()
"""


def test_other_plugins_and_conftest_see_what_they_see_without_ours(user):
    user.write("conftest.py", CONFTEST)
    user.write("test_unsteady.py", UNSTEADY)
    job = mpirun(1, PYTHON, "-m", "pytest", "--color=no", "--reruns", 2)
    tally = "3 passed, 1 skipped, 2 rerun"
    assert tally in user.shell(*job).stdout
    bare = (user.folder / "hooks.log").rename(user.folder / "bare.log").read_text()
    result = user.run(job)
    assert result.status == 0 and tally in result.out, result
    assert (user.folder / "hooks.log").read_text() == bare

    user.write("test_unsteady.py", UNSTEADY.replace("kept.pop().Free()", "pass"))
    assert failed_in(user.run(job).out) == {"test_unsteady.py::test_keeps"}
