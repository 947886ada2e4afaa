"""The HTML report leads to each finding: through filters, the address, the matrix and the search."""
import pytest

from harness import mpirun
from open_mpis import DENSE_GROUPS, SOURCE_4

SUITE = """\
import pytest
from mpi4py import MPI
@pytest.mark.parametrize("number", range(297))
def test_tidy(number): MPI.COMM_WORLD.Dup().Free()
def test_apple(): MPI.COMM_WORLD.Dup()
def test_pear(): MPI.COMM_WORLD.Split()
def test_plum(): MPI.COMM_SELF.Dup()
"""
OPEN = "#detail [data-finding][open]"


@pytest.fixture(scope="session")
def reports(session_user, program):
    user = session_user
    user.write("test_fruit.py", SUITE)
    user.run(mpirun(1, "/usr/bin/python3", "-m", "pytest", "-q", "test_fruit.py"), output="suite")
    user.run(mpirun(1, program("handles.c"), "kept_until_finalize", 100), output="piling")
    user.run(mpirun(1, program("correct.c"), "groups"), output="tidy")
    flags = ["--np", 1, "--calls", "MPI_Cart_create:self", "--sites", "coll_select", "--valgrind"]
    SOURCE_4.stock.audit(user, *flags, env=DENSE_GROUPS, output="valgrind")
    return {name: user.write_page(name) for name in ["suite", "piling", "tidy", "valgrind"]}


def defect_with_findings(audit):
    return next(defect for defect in audit.defects if len(defect["findings"]) > 3)


def test_a_kind_is_found_inside_defects_of_other_kinds(page, audit_page, default_audit):
    hangs = [finding for finding in default_audit.findings if finding["kind"] == "hang"]
    page.open(audit_page, "kind=hang")
    assert set(page.each(".row", "node.dataset.id")) == {hang["defect"] for hang in hangs}
    page.search("MPI_Comm_dup")
    wanted = {hang["defect"] for hang in hangs if hang["call"] == "MPI_Comm_dup"}
    assert wanted and wanted <= set(page.each(".row", "node.dataset.id"))


def test_an_unfolded_finding_has_its_own_address_and_replay(page, audit_page, default_audit):
    defect = defect_with_findings(default_audit)
    finding = next(each for each in default_audit.findings if each["id"] == defect["findings"][-1])
    entry = f"[data-finding='{finding['id']}']"
    page.open(audit_page, f"defect={defect['id']}")
    page.click(f"{entry} > summary")
    page.wait_for(f"{entry} .replay pre", [finding["replay"]])
    address = page.driver.current_url.split("#")[1]
    page.run("location.hash = 'view=matrix'")
    page.settle()
    for come_back in [page.driver.back, lambda: page.open(audit_page, address)]:
        come_back()
        page.wait_for(f"{entry}[open] .replay pre", [finding["replay"]])
        assert page.is_in_view(f"{entry} > summary")


def test_a_cell_shows_the_findings_that_light_it(page, audit_page, default_audit):
    kinds = {finding["id"]: finding["kind"] for finding in default_audit.findings}
    page.open(audit_page, "view=matrix&kind=heap-leak")
    page.click("#matrix a:not(.filtered-out)")
    assert {kinds[each] for each in page.each("[data-finding]", "node.dataset.finding")} == {"heap-leak"}
    page.open(audit_page, "view=matrix")
    cell, words = max(page.each("#matrix a", "[node.dataset.id, node.ariaLabel]"), key=lambda c: len(c[1]))
    page.click(f"[data-id='{cell}']")
    assert words.endswith(f"and {len(page.texts('[data-finding]')) - 1} more")


def test_a_suite_shows_its_leaking_tests_by_name(page, reports):
    page.open(reports["suite"])
    assert "test_fruit.py" in page.text("h1") and "python" not in page.text("h1").split()[0]
    assert len(page.texts(".row")) == 3 and "Tests" in page.texts("#views a")
    page.search("test_pear")
    assert "test_pear" in page.text(".row") and len(page.texts(".row")) == 1
    page.open(reports["suite"], "view=matrix")
    first = {name.split("::")[-1] for name in page.texts("#matrix tbody th")[:3]}
    assert first == {"test_apple", "test_pear", "test_plum"} and page.text("#matrix th") == "Test"


def test_a_rows_name_and_a_badges_words_can_be_searched(page, audit_page):
    for words in ["MPI_Comm_dup:inter", "swallowed-error", "Open MPI"]:
        page.open(audit_page)
        page.search(words)
        assert page.texts(".row"), words


def test_a_defect_without_a_line_says_at_once_how_to_get_lines(page, audit_page):
    page.open(audit_page)
    page.click(".row")
    assert page.is_in_view("#lines-hint")


def test_growth_has_the_warnings_too(page, reports):
    page.open(reports["piling"], "view=growth")
    assert page.text(".growth p").startswith("Warning") and page.text(".chart .axis span") == "100"


def test_a_clean_report_says_what_was_not_checked(page, reports, session_user):
    page.open(reports["tidy"])
    assert page.is_in_view("#opening")
    assert page.text("#opening")[:40] in " ".join(session_user.render("text", "tidy").split())


def test_a_valgrind_report_shows_both_stacks_with_their_lines(page, reports):
    page.open(reports["valgrind"])
    page.click(".row")
    assert len(page.texts(f"{OPEN} .stack")) >= 2 and page.texts(".excerpt mark")
    assert "topo_base_cart_create.c:" in page.text(OPEN) and page.texts("#lines-hint") == []


def test_the_header_leaves_room_and_its_chips_fit_a_finger(page, audit_page):
    page.open(audit_page)
    assert page.run("return header.offsetHeight < innerHeight * 0.45")
    page.choose("kind", "crash")
    assert min(page.each("#totals button", "node.offsetHeight")) >= (40 if page.size == "phone" else 24)
