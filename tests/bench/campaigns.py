"""The engine, beside a plain loop of one mpirun for each scenario."""
import json
import shlex
import statistics

from rig import print_row

LOOP_TIMEOUT = 3  # seconds: the shortest that a loop could use on a busy machine
STEP_SITES = ["--sites=nextcid,fill_rest,activate,add_comm,coll_select,comm_set,attr_copy,free,proc_resolve"]
CALLS_WITHOUT_LAUNCHER = (
    "MPI_Comm_*dup*,MPI_Comm_split*,MPI_Comm_create*,MPI_Cart_*,MPI_*Graph_*,MPI_Intercomm_merge,"
    "MPI_Comm_free,MPI_Comm_disconnect,MPI_Win_*,MPI_File_*,MPI_Group_*,MPI_Comm_remote_group"
)


def audit(rig, *flags):
    seconds = rig.run("commfault", "audit", "-o", "audit", *flags)[1]
    report = json.loads((rig.folder / "audit/report.json").read_text())
    assert not any(scenario["outcome"] == "error" for scenario in report["scenarios"])
    return report, [s for s in report["scenarios"] if s["outcome"] != "not-reached"], seconds


def plain_launch(rig, scenario, output):
    """Returns the seconds, and whether the job had to be stopped."""
    words = shlex.split(scenario["replay"])
    launcher, *job = words[words.index("--") + 1 :]
    rule = ["-x", f"COMMFAULT_INJECT={scenario['rule']}"] if "rule" in scenario else []
    process, seconds = rig.run(
        "timeout", "-k", 5, LOOP_TIMEOUT, launcher, *rig.preload(output), *rule, *job
    )
    return seconds, process.returncode in (124, 137)


def print_differences(rig, report, *flags):
    """Runs the same audit with a launch for each scenario."""

    def results(some):
        return {s["id"]: (s["outcome"], sorted(s["findings"])) for s in some["scenarios"]}

    forked, launched = results(report), results(audit(rig, "--no-fork", *flags)[0])
    differing = sorted(name for name in forked | launched if forked.get(name) != launched.get(name))
    print_row("scenarios that differ from --no-fork", " ".join(differing), len(differing), 0)


def measure_audit(rig):
    report, scenarios, seconds = audit(rig, *STEP_SITES)
    launches = [
        plain_launch(rig, scenario, f"loop{number}") for number, scenario in enumerate(scenarios)
    ]
    loop = sum(taken for taken, _ in launches)
    stopped = [taken for taken, was_stopped in launches if was_stopped]
    print_row(
        f"audit of the steps, {len(scenarios)} scenarios",
        f"{seconds:.0f} s; loop {loop:.0f} s, {sum(stopped):.0f} s of it in {len(stopped)} timeouts",
        seconds / loop,
        0.15,
    )
    print_differences(rig, report, *STEP_SITES)
    _, scenarios, seconds = audit(rig)
    print(f"default audit: {len(scenarios)} scenarios in {seconds:.0f} s", flush=True)


def bare_launch(rig, scenario):
    """The seconds for the scenario's job, with no shim."""
    words = shlex.split(scenario["replay"])
    return statistics.median(rig.run(*words[words.index("--") + 1 :])[1] for _ in range(21))


def measure_alloc_on(rig, ranks, goal, *flags):
    report, scenarios, seconds = audit(rig, "--np", ranks, "--sites", "alloc", *flags)
    bare = bare_launch(rig, scenarios[0])
    print_row(
        f"alloc scenarios in one launch of {ranks}",
        f"{len(scenarios)} in {seconds:.0f} s, {len(report['findings'])} findings; "
        f"a bare launch takes {bare * 1000:.0f} ms",
        len(scenarios) / seconds * bare,
        goal,
        at_least=True,
    )
    return report


def measure_alloc(rig):
    measure_alloc_on(rig, 4, 20, "--calls", CALLS_WITHOUT_LAUNCHER)
    print_differences(rig, measure_alloc_on(rig, 1, 30), "--np", 1, "--sites", "alloc")
