"""Commands that launch many jobs, and reports of many runs."""
import shlex
import subprocess
from xml.etree import ElementTree

import pytest

from harness import mpirun


@pytest.fixture
def job(program):
    return lambda *words, ranks=2: shlex.join(map(str, mpirun(ranks, program("suite.c"), *words)))


def run_script(user, lines, *flags, **options):
    return user.run(["sh", "-c", "\n".join(lines)], *flags, **options)


def outcomes(result):
    return {name: scenario["outcome"] for name, scenario in result.scenarios.items()}


def test_each_job_is_a_scenario_with_its_own_replay(user, job, program):
    (user.folder / "sub folder").mkdir()
    result = run_script(
        user,
        [
            f"{job('passes')} & {job('passes')}; wait",
            f"COMMFAULT_NAME='<halo>' {job('leaks', 3)}",
            f"(cd 'sub folder'; FORGET='a b' MY_TOKEN=hush {job('leaks_if_told')})",
            f"{program('suite.c')} splits",
            "mpirun -n 1 true",
        ],
    )
    assert result.status == 1 and outcomes(result) == {
        "suite passes": "clean",
        "suite passes #2": "clean",
        "<halo>": "findings",
        "suite leaks_if_told": "findings",
        "suite splits": "clean",
    }
    assert result.scenarios["<halo>"]["command"] == [str(program("suite.c")), "leaks", "3"]
    assert "mpirun -n 1 true" in result.report["limits"][0]
    for name in ["<halo>", "suite leaks_if_told", "suite splits"]:
        replay = user.replay(result.scenarios[name])
        assert replay.scenario["findings"] == result.scenarios[name]["findings"], replay
    assert not user.shell("grep", "-r", "MY_TOKEN", "commfault-replay", "commfault-out/runs").stdout
    cases = ElementTree.fromstring(user.render("junit", "commfault-out")).iter("testcase")
    assert [case.get("name") for case in cases if len(case)] == ["<halo>", "suite leaks_if_told"]


@pytest.mark.parametrize(
    "middle, last, status, outcome",
    [
        (["aborts"], "true", 0, "error"),
        (["aborts"], "false", 3, "error"),
        (["crashes"], "true", 3, "error"),
        (["exits", 7], "true", 0, "clean"),
        (["exits", 7], "false", 3, "error"),
        (["splits"], "false", 3, "clean"),
    ],
)
def test_a_job_that_fails_spoils_no_other(user, job, middle, last, status, outcome):
    result = run_script(user, [job("passes"), job(*middle), last])
    assert (result.status, list(outcomes(result).values())) == (status, ["clean", outcome]), result


def test_a_rule_has_to_fire_in_one_job(user, job):
    lines = [job("passes"), job("splits"), "true"]
    result = run_script(user, lines, "--inject", "comm_set:call=MPI_Comm_split")
    assert (result.status, list(outcomes(result).values())) == (0, ["not-reached", "clean"]), result
    assert run_script(user, lines, "--inject", "comm_set:call=MPI_Cart_create").status == 3


def test_a_baseline_of_one_job_or_of_all_serves_the_other(user, job):
    lines = [job("passes"), job("leaks", 3)]
    run_script(user, lines, output="suite")
    run_script(user, lines[1:], output="alone")
    assert run_script(user, lines, "--baseline", "alone").finding["change"] == "unchanged"
    assert run_script(user, lines[1:], "--baseline", "suite").finding["change"] == "unchanged"
    mended = run_script(user, [job("passes"), job("leaks", 0)], "--baseline", "alone")
    assert [finding["change"] for finding in mended.report["gone"]] == ["fixed"]


def test_runs_side_by_side_take_folders_of_their_own_and_merge(user, job):
    def start(name, *words):
        waits = f"touch {name}; until [ -e one -a -e two ]; do sleep 0.1; done; {job(*words)}"
        command = ["commfault", "run", "--timeout", 60, "--", "sh", "-c", waits]
        return user.start(*command, env={"COMMFAULT_NAME": name}, stdout=subprocess.DEVNULL)

    runs = [start("one", "leaks", 1), start("two", "leaks", 2)]
    assert [run.wait(timeout=120) for run in runs] == [1, 1]
    user.commfault("sweep", "--sites", "comm_set", "--", *shlex.split(job("passes")), output="sweep")
    merged = user.report("commfault-out", "commfault-out-2", "sweep")
    assert merged.status == 1 and {"one", "two", "sweep/no fault"} < set(merged.scenarios), merged
    assert (merged.finding["count"], sorted(merged.finding["scenarios"])) == (2, ["one", "two"])
    assert "same scenarios" in user.report("commfault-out", "./commfault-out").err


def test_meson_names_its_tests(user, program):
    suite = str(program("suite.c"))
    user.write(
        "meson.build",
        "project('p')\nrun = find_program('mpirun')\n"
        f"test('good', run, args: ['-n', '1', '{suite}', 'passes'])\n"
        f"test('bad', run, args: ['-n', '1', '{suite}', 'leaks', '1'])\n",
    )
    user.shell("meson", "setup", "build")
    assert outcomes(user.run(["meson", "test", "-C", "build"])) == {"good": "clean", "bad": "findings"}
