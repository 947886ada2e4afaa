"""Whether the default audit gives the same findings every time."""
import json

from rig import print_row

REPEATS = 50


def results_of_audit(rig):
    """Each scenario's outcome and findings."""
    rig.run("commfault", "audit", "-o", "audit")
    report = json.loads((rig.folder / "audit/report.json").read_text())
    return {s["id"]: (s["outcome"], sorted(s["findings"])) for s in report["scenarios"]}


def measure(rig):
    first = results_of_audit(rig)
    differing = 0
    for number in range(2, REPEATS + 1):
        results = results_of_audit(rig)
        changes = [
            f"{name}: {first.get(name)} became {results.get(name)}"
            for name in sorted(first.keys() | results.keys())
            if first.get(name) != results.get(name)
        ]
        print(f"audit {number}:", "; ".join(changes) or "the same", flush=True)
        differing += bool(changes)
    findings = {finding for _, found in first.values() for finding in found}
    print_row(
        f"of {REPEATS} default audits, those that differ",
        f"{len(findings)} findings in {len(first)} scenarios",
        differing,
        0,
    )
