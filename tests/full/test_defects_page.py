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


@pytest.mark.parametrize("version, most", [("4.1.4", 30), ("5.0.11", 32)])
def test_the_list_fits_two_screens(version, most):
    assert 20 < [row[0] for row in listed_defects()].count(version) <= most


@pytest.mark.parametrize("version, kind, function, flags", listed_defects())
def test_the_replay_shows_the_defect(user, version, kind, function, flags):
    words = shlex.split(flags)
    audit = user.commfault("audit", *words) if version == "4.1.4" else conda(version).audit(user, *words)
    assert audit.report["mpi"]["version"] == version
    assert (kind, function) in [(defect["kind"], defect["function"]) for defect in audit.defects], audit
