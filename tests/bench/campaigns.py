"""The engine, beside a plain loop of one mpirun for each scenario."""
import json
import random
import shlex

from rig import print_row

LOOP_TIMEOUT = 3  # seconds: the shortest that a loop could use on a busy machine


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


def finding_ids(rig, output):
    return {
        f["id"]
        for f in json.loads(rig.run("commfault", "report", "--format", "json", output)[0].stdout)[
            "findings"
        ]
    }


def measure_audit(rig):
    report, scenarios, seconds = audit(rig)
    launches = [
        plain_launch(rig, scenario, f"loop{number}") for number, scenario in enumerate(scenarios)
    ]
    loop = sum(taken for taken, _ in launches)
    stopped = [taken for taken, was_stopped in launches if was_stopped]
    print_row(
        f"default audit, {len(scenarios)} scenarios",
        f"{seconds:.0f} s; loop {loop:.0f} s, {sum(stopped):.0f} s of it in {len(stopped)} timeouts",
        seconds / loop,
        0.5,
    )
    # Ledgers alone cannot show a hang, so for those the loop's timeout is the finding.
    hangs = {f["id"] for f in report["findings"] if f["kind"] == "hang"}
    differing = [
        scenario["id"]
        for number, scenario in enumerate(scenarios)
        if finding_ids(rig, f"loop{number}")
        != set(scenario["findings"]) - (hangs if launches[number][1] else set())
    ]
    print_row("scenarios whose findings differ", " ".join(differing), len(differing), 0)


def measure_alloc(rig):
    report, scenarios, seconds = audit(rig, "--np", 1, "--sites", "alloc")
    sample = random.Random(1).sample([scenario for scenario in scenarios if scenario["site"]], 50)
    loop = sum(plain_launch(rig, scenario, "loop")[0] for scenario in sample)
    print_row(
        f"alloc audit, {len(scenarios)} scenarios",
        f"{len(scenarios) / seconds:.0f} a second, {len(report['findings'])} findings; "
        f"loop {len(sample) / loop:.1f} a second",
        len(scenarios) / seconds / (len(sample) / loop),
        30,
        at_least=True,
    )
    differing = []
    for scenario in sample:
        rig.run("bash", "-c", scenario["replay"])
        if finding_ids(rig, "commfault-replay") != set(scenario["findings"]):
            differing.append(scenario["id"])
    print_row("of 50 launched alone, those that differ", " ".join(differing), len(differing), 0)
