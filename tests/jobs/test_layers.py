"""The lint check of the layers, on a copy of the sources with one line added."""
import re
import shutil
import subprocess
import sys

import pytest

from harness import ROOT


def check_with(folder, path=None, line=None):
    for name in ["common", "inject", "integrations", "preload", "reports", "src", "audit_workload"]:
        shutil.copytree(ROOT / name, folder / name)
    if path:
        with open(folder / path, "a") as file:
            print(line, file=file)
    command = [sys.executable, ROOT / ".ci/layers.py", folder]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_the_sources_keep_to_their_layers(tmp_path):
    result = check_with(tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "path, line, message",
    [
        ("preload/model/objects.c", '#include "preload/faults/signals.h"', "not in preload/model or below"),
        ("src/judge/verdict.c", '#include "preload/base/arena.h"', "not in src/judge or below"),
        ("preload/base/warn.c", '#include "preload/base/lock.h"', "include each other"),
        (
            "preload/hooks/sites/site_hooks.c",
            '#include "audit_workload/case_list.h"',
            "not in preload/hooks/sites",
        ),
        ("preload/checks/one_too_many.c", "", "has 16 modules"),
        ("preload/stray.c", "", "is in no layer"),
        ("preload/faults/faults.c", 'getenv("COMMFAULT_NEW");', "belongs in inject/variables.h"),
        ("src/judge/verdict.c", 'is("opal_progress");', "belongs in preload/ompi/"),
    ],
)
def test_a_breach_is_named(tmp_path, path, line, message):
    result = check_with(tmp_path, path, line)
    assert result.returncode == 1 and message in result.stderr


def test_the_manual_lists_the_blame_rules_in_their_order():
    table = re.findall(r'^    {"([a-z-]+)",', (ROOT / "src/judge/blame/blame.c").read_text(), re.M)
    section = (ROOT / "docs/findings.md").read_text().split("\n## Blame rules\n")[1].split("\n## ")[0]
    assert table and re.findall(r"^\| `([a-z-]+)` \|", section, re.M) == table
