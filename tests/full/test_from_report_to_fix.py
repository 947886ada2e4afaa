"""What a maintainer does with the audit of 5.0.7: reproduce each defect, and repair the constructors."""
import concurrent.futures
import re
import shlex
import signal

import pytest

from constructor_repairs import CONSTRUCTORS, REPAIRS
from harness import User
from open_mpis import DENSE_GROUPS, SOURCE_5

OWN_CODE = re.compile(r"ompi/(communicator|group|mca/topo|mpi/c)/")
FATAL_SIGNALS = [128 + number for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGALRM)]
FILE_NAME_PREFIX = '"commfault-workload-"'  # of the file that MPI_File_open is tried on
STRICT = ["-Wall", "-Wextra", "-Werror"]


@pytest.fixture(scope="module")
def audit(module_user):
    return SOURCE_5.stock.audit(module_user, env=DENSE_GROUPS, output="stock")


def shows(defect, result):
    if result.report:
        return defect["function"] in [each["function"] for each in result.defects]
    if defect["kind"].endswith("leak"):
        return result.status == 1 and "the heap grows by" in result.out
    if defect["kind"].endswith(("error", "return")):
        return result.status == 1 and "The call returned" in result.out
    return result.status in FATAL_SIGNALS


def launch(user, defect, line):
    """A rank can lose the race for a window's shared memory, which docs/limits.md describes."""
    for _ in range(40 if "/osc/sm/" in defect["file"] and defect["trigger"] == "peer" else 1):
        words = ["timeout", "-k", 5, 120, *shlex.split(line)]
        output = "commfault-replay" if "commfault-replay" in words else "commfault-out"
        result = user.result_of(words, output, env=SOURCE_5.stock.env)
        if shows(defect, result):
            break
    return result


def why_not_shown(owner, defect):
    """Follows the bug report's commands. Returns None if they show the defect."""
    written = owner.shell("commfault", "reproduce", "stock", defect["id"], "-o", defect["id"])
    assert written.returncode == 0, written
    user = User(owner.prefix, owner.folder / defect["id"])
    user.environment["PATH"] = f"{SOURCE_5.stock.prefix}/bin:{user.environment['PATH']}"
    text = (user.folder / "bug-report.md").read_text()
    build, *launches = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).splitlines()
    assert "Open MPI 5.0.7" in text
    assert ("--inject" in launches[0]) >= (defect["trigger"] in ("peer", "resource"))
    assert "commfault" not in (user.folder / "reproducer.c").read_text().replace(FILE_NAME_PREFIX, "")
    compiled = user.shell(*shlex.split(build), *STRICT)
    assert compiled.returncode == 0, compiled.stderr
    *plain, last = [launch(user, defect, line) for line in launches]
    is_shown = shows(defect, last) and all(shows(defect, r) or r.status in FATAL_SIGNALS for r in plain)
    return None if is_shown else (defect["title"], launches, last, plain)


def test_every_defect_has_a_reproducer_that_shows_it(module_user, audit):
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        failures = list(filter(None, pool.map(lambda each: why_not_shown(module_user, each), audit.defects)))
    assert len(audit.defects) > 50 and not failures, "\n".join(map(str, failures))


def test_every_defect_has_a_place_and_a_later_crash_its_cause(audit):
    assert all(defect["line"] for defect in audit.defects)
    titles = [defect["title"] for defect in audit.defects if defect["rule"] == "later-crash"]
    assert any("a request is returned twice" in title for title in titles), titles


def test_a_leak_names_its_variable_and_how_the_success_path_releases_it(module_user, audit):
    title = "ompi_comm_split_with_info returns without freeing the new communicator"
    (defect,) = [defect for defect in audit.defects if defect["title"].startswith(title)]
    assert (defect["variable"], defect["released_by"]) == ("newcomp", "ompi_comm_free")
    shown = module_user.shell("commfault", "report", "stock", "--defect", defect["id"]).stdout
    assert re.search(r"`newcomp` is still held at line 692; on success it is released by `ompi_comm_f", shown)


def function_at(edit):
    lines = (SOURCE_5.tree / edit.file).read_text().split("\n")[: edit.line]
    return re.findall(r"^\w[\w *]*?(\w+) ?\(", "\n".join(lines), re.M)[-1]


def test_our_repairs_leave_no_defect_in_the_constructors(user, audit):
    variant = SOURCE_5.variant(user.folder / "variant", [edit for each in REPAIRS for edit in each.edits])
    repaired = variant.audit(user, "--calls", CONSTRUCTORS, env=DENSE_GROUPS)
    assert [d["title"] for d in repaired.defects if OWN_CODE.match(d["file"])] == [], repaired
    assert repaired.status < 2 and len(repaired.scenarios) > 1500, repaired


def test_the_reports_name_the_function_and_the_variable_to_edit(audit):
    pairs = [
        (defect, repair)
        for defect in audit.defects
        for repair in REPAIRS
        if defect["title"].startswith(tuple(repair.titles))
    ]
    misses = [d["title"] for d, repair in pairs if d["function"] not in map(function_at, repair.edits)]
    variables = [(d["variable"], repair.variable) for d, repair in pairs if d["variable"] and repair.variable]
    wrong = [pair for pair in variables if pair[0] != pair[1]]
    print(len(pairs), "defects; other functions:", misses, len(variables), "variables; other ones:", wrong)
    assert len(pairs) >= 40 and len(misses) <= len(pairs) / 10, misses
    assert len(variables) >= 8 and len(wrong) <= len(variables) / 4, wrong
