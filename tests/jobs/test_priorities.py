"""What comes first in a report: triggers, the terminal's list, one defect in full, and its reproducer."""
import re

import pytest

from harness import TRIGGERS, needs_4_1_4

pytestmark = needs_4_1_4

CALLS = "MPI_Comm_*dup:self,MPI_Comm_split:self,MPI_Intercomm_create,MPI_Comm_split_type:inter"


@pytest.fixture(scope="module")
def audit(module_user):
    return module_user.commfault("audit", "--np", 2, "--calls", CALLS, output="audited")


def test_defects_are_grouped_by_their_triggers(audit):
    triggers = [defect["trigger"] for defect in audit.defects]
    assert triggers == sorted(triggers, key=TRIGGERS.index) and set(triggers) == set(TRIGGERS)


def test_the_terminal_shows_one_line_for_each_defect_then_the_verdict(audit):
    lines = audit.out.splitlines()
    numbers = [int(match[1]) for line in lines if (match := re.match(r"(\d+)\. ", line))]
    assert numbers == list(range(1, len(audit.defects) + 1)) and max(map(len, lines)) <= 120
    assert lines[-2].startswith(f"{len(audit.defects)} defects") and len(lines) < len(numbers) + 20
    assert lines[-1] == "Next: commfault report audited --defect 1"


def test_one_defect_in_full_by_its_number_or_id(module_user, audit):
    first, second = audit.defects[:2]
    shown = [module_user.shell("commfault", "report", "audited", "--defect", n) for n in (2, second["id"])]
    assert shown[0].stdout == shown[1].stdout and second["replay"] in shown[0].stdout
    assert first["id"] not in shown[0].stdout and first["id"] in module_user.render("text", "audited")
    refused = module_user.shell("commfault", "report", "audited", "--defect", 999)
    assert refused.returncode == 2 and "there is no defect '999'" in refused.stderr


def test_a_filter_by_trigger_says_what_it_set_aside(module_user, audit):
    wanted = [defect["id"] for defect in audit.defects if defect["trigger"] in ("none", "peer")]
    filtered = module_user.report("audited", "--trigger", " None,peer")
    assert [defect["id"] for defect in filtered.defects] == wanted
    assert "set aside" in module_user.render("text", "audited", "--trigger", "none,peer")
    refused = module_user.report("audited", "--trigger", "pear")
    assert refused.status == 2 and "peer" in refused.err


def test_a_reproducer_runs_without_commfault_and_is_not_overwritten(module_user, audit):
    defect = next(d for d in audit.defects if (d["trigger"], d["kind"]) == ("none", "heap-leak"))
    words = ["commfault", "reproduce", "audited", defect["id"], "-o", "bug"]
    assert module_user.shell(*words).returncode == 0
    commands = re.search(r"```sh\n(.*?)```", (module_user.folder / "bug/bug-report.md").read_text(), re.S)[1]
    ran = module_user.shell("timeout", 120, "bash", "-c", f"cd bug; {commands}")
    assert "commfault" not in commands and ran.returncode == 1 and "the heap grows by" in ran.stdout
    edited = module_user.write("bug/reproducer.c", "edited")
    assert module_user.shell(*words).returncode == 2 and edited.read_text() == "edited"


def test_doing_without_a_failed_step_on_purpose_is_no_defect(user):
    result = user.commfault("audit", "--calls", "MPI_Dist_graph_create:reordered", "--sites", "collective")
    succeeded = [s for s in result.scenarios.values() if s.get("path", "").endswith("returned success")]
    dropping = [defect["function"] for defect in result.defects if defect["kind"] == "swallowed-error"]
    assert [scenario["outcome"] for scenario in succeeded] == ["findings", "clean", "clean"], result
    assert dropping == ["mca_topo_base_dist_graph_distribute"]
