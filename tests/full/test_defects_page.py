"""Each line of docs/defects.md, replayed on the version that it is listed for."""
import re
import shlex

import pytest

from harness import ROOT
from open_mpis import conda


def listed_defects():
    for section in (ROOT / "docs/defects.md").read_text().split("\n## In ")[1:]:
        rows = re.findall(r"^\| (\S+) \| .*`(\w+)`.* \| \d+ \| `commfault audit (.*)` \|$", section, re.M)
        assert len(rows) == section.count("\n| ") - 1
        yield from ((section.split()[0], *row) for row in rows)


def listed_by_replay():
    listed = {}
    for version, kind, function, flags in listed_defects():
        listed.setdefault((version, flags), set()).add((kind, function))
    return [pytest.param(*replay, defects, id=" ".join(replay)) for replay, defects in listed.items()]


def named_function(blame):
    return next((frame["function"] for frame in blame.get("stack", []) if frame["function"]), None)


@pytest.mark.parametrize("version", ["4.1.4", "5.0.11"])
def test_the_list_has_at_least_forty_defects(version):
    assert [row[0] for row in listed_defects()].count(version) >= 40


@pytest.mark.parametrize("version, flags, listed", listed_by_replay())
def test_the_replay_shows_the_defects(user, version, flags, listed):
    words = shlex.split(flags)
    audit = user.commfault("audit", *words) if version == "4.1.4" else conda(version).audit(user, *words)
    assert audit.report["mpi"]["version"] == version
    named = {(defect["kind"], defect["function"]) for defect in audit.defects}
    for finding in audit.findings:
        if finding["kind"] == "hang":  # a replay tries more faults, so another of its places may lead
            named |= {("hang", named_function(blame)) for blame in finding.get("blames", [])}
    assert listed <= named, audit
