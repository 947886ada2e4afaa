"""Writes docs/defects.md from the reports of audits. `./dev defects` runs them and this."""
import json
import pathlib
import sys

HEAD = """\
# Defects in Open MPI

What the default audit finds in Debian's 4.1.4 and conda-forge's 5.0.11,
in the order of their [triggers](findings.md#defects).
`./dev defects` writes this page from the audits' reports. Neither build has line numbers, and
Debian's has no names for static functions either; a build with `-g` gives
[the line and the way out](findings.md#the-way-out). Add `--mpirun PATH` to a replay to choose the
Open MPI.

A defect is a place that commfault names, so one mistake can have two rows, and for some crashes the
cause lies in a function that ran earlier.
Outside these audits, a build with sparse groups
[retains procs for good](three-defects.md).
"""


def replay_flags(report, defect):
    """The shortest audit that shows it. Every audit runs the success path too."""
    scenario = next(s for s in report["scenarios"] if s["replay"] == defect["replay"])
    sites = "" if scenario["site"] == "alloc" else f" --sites {scenario['site'] or 'free'}"
    return f"--calls {scenario.get('unharmed', scenario['id'])}{sites}"


def section(report, allocations):
    yield f"\n## In {report['mpi']['version']}\n"
    yield f"{len(report['defects'])} defects account for {len(report['findings'])} findings."
    known = {defect["id"] for defect in report["defects"]}
    unchecked = sum(defect["id"] not in known for defect in allocations["defects"])
    yield f"`commfault audit --sites alloc --distinct` finds {unchecked} more, which follow other failed"
    yield "allocations and are not listed.\n"
    yield "| kind | defect | trigger | findings | replay |"
    yield "|---|---|---|---|---|"
    for defect in report["defects"]:
        title = defect["title"].replace(defect["function"], f"`{defect['function']}`", 1)
        replay = f"`commfault audit {replay_flags(report, defect)}`"
        yield f"| {defect['kind']} | {title} | {defect['trigger']} | {len(defect['findings'])} | {replay} |"


def page(reports):
    """The reports come in pairs: a version's default audit, and that of its allocations."""
    return HEAD + "".join(line + "\n" for pair in zip(reports[::2], reports[1::2]) for line in section(*pair))


if __name__ == "__main__":
    sys.stdout.write(page([json.loads(pathlib.Path(path).read_text()) for path in sys.argv[1:]]))
