"""Each line of docs/defects.md, replayed on the versions that it is listed for."""
import re
import shlex

import pytest

from harness import ROOT
from open_mpis import conda

VERSIONS = {"both": ["4.1.4", "5.0.11"], "4.1.4": ["4.1.4"], "5.0.11": ["5.0.11"]}


def listed_defects():
    for section in (ROOT / "docs/defects.md").read_text().split("\n## In ")[1:]:
        rows = re.findall(r"\| ([^|]+) \| `commfault audit (.*)` \|$", section, re.MULTILINE)
        assert len(rows) == section.count("\n| ") - 1
        yield from ((version, *row) for version in VERSIONS[section.split()[0]] for row in rows)


@pytest.mark.parametrize("version, shows_as, flags", listed_defects())
def test_the_replay_shows_the_defect(user, version, shows_as, flags):
    words = shlex.split(flags)
    audit = (
        user.commfault("audit", *words)
        if version == "4.1.4"
        else conda(version).audit(user, *words)
    )
    kind, _, on_success = shows_as.partition(", ")
    assert audit.report["mpi"]["version"] == version
    assert kind in {
        finding["kind"]
        for scenario in audit.scenarios.values()
        if (scenario["site"] is None) == bool(on_success)
        for finding in audit.findings_of(scenario["id"])
    }, audit
