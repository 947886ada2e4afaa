"""The README's first two commands, on an older and a newer Debian with nothing installed."""
import json
import shutil

import pytest

from harness import shared_file


@pytest.mark.parametrize("suite, version", [("bullseye", "4.1.0"), ("trixie", "5.0.7")])
def test_the_audit_and_the_quick_tests(clean_root, suite, version):
    root = clean_root(suite)
    root.add_source("commfault")
    assert root.run("cd /commfault; ./dev audit || echo status $?").endswith("status 1\n")
    report = json.loads((root.path / "commfault/commfault-out/report.json").read_text())
    assert report["mpi"]["version"] == version and len(report["defects"]) > 40
    shutil.copytree(shared_file("."), root.path / "shared")
    print(root.run("cd /commfault; ./dev test", CI="1"))
