"""Writes docs/defects.md from the reports of two audits. `./dev defects` runs them and this."""
import json
import pathlib
import sys

HEAD = """\
# Defects in Open MPI

What the default audit finds in Debian's 4.1.4 and conda-forge's 5.0.11, the worst first.
`./dev defects` writes this page from the audits' reports. Neither build has line numbers, and
Debian's has no names for static functions either; a build with `-g` gives
[the line and the way out](findings.md#defects). Add `--mpirun PATH` to a replay to choose the
Open MPI.

Outside these audits, a build with sparse groups [retains procs for good](three-defects.md). In
5.0.11, `MPI_Session_finalize` never releases the session's error handler, which shows as a
`ref-leak` while another session is open.
"""


def replay_flags(report, defect):
    """The shortest audit that shows it. Every audit runs the success path too."""
    scenario = next(s for s in report["scenarios"] if s["replay"] == defect["replay"])
    return f"--calls {scenario.get('unharmed', scenario['id'])} --sites {scenario['site'] or 'free'}"


def section(report):
    yield f"\n## In {report['mpi']['version']}\n"
    yield f"{len(report['defects'])} defects account for {len(report['findings'])} findings.\n"
    yield "| kind | defect | findings | replay |"
    yield "|---|---|---|---|"
    for defect in report["defects"]:
        title = defect["title"].replace(defect["function"], f"`{defect['function']}`", 1)
        replay = f"`commfault audit {replay_flags(report, defect)}`"
        yield f"| {defect['kind']} | {title} | {len(defect['findings'])} | {replay} |"


def page(reports):
    return HEAD + "".join(line + "\n" for report in reports for line in section(report))


if __name__ == "__main__":
    sys.stdout.write(page(json.loads(pathlib.Path(path).read_text()) for path in sys.argv[1:]))
