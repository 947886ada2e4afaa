"""docs/defects.md against one audit of each version, and a sample of the replays that it lists."""
import random
import re
import shlex

import pytest

from harness import ROOT
from open_mpis import conda

VERSIONS = ["4.1.4", "5.0.11"]


def listed_in(version):
    """The kind, the function and the flags of the replay, for each row."""
    section = (ROOT / "docs/defects.md").read_text().split(f"\n## In {version}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (\S+) \| .*`(\w+)`.* \| \d+ \| `commfault audit (.*)` \|$", section, re.M)
    assert len(rows) == section.count("\n| ") - 1
    return rows


def places(audit):
    return sorted((defect["kind"], defect["function"]) for defect in audit.defects)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_page_lists_what_the_audit_finds(whole_audit, version):
    audit = whole_audit(version)
    assert audit.report["mpi"]["version"] == version and len(audit.defects) >= 40
    assert sorted(row[:2] for row in listed_in(version)) == places(audit)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_listed_replay_shows_its_defect(user, version):
    for kind, function, flags in random.Random(1).sample(listed_in(version), 4):
        words = shlex.split(flags)
        audit = user.commfault("audit", *words) if version == "4.1.4" else conda(version).audit(user, *words)
        assert (kind, function) in places(audit), audit
