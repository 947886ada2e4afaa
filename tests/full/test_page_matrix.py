"""The HTML report's matrix, on the default audit."""
import json

import pytest
from selenium.webdriver.common.keys import Keys

WORST_FIRST = ["use-after-free", "crash", "hang", "over-release", "swallowed-error"]
WORST_FIRST += ["bad-error-return", "leak", "ref-leak", "heap-leak"]
CRASHING_CELL = "[data-id='MPI_Comm_dup:inter/nextcid']"

# A browser refuses a page that changes its address hundreds of times in a few seconds.
CELLS_PER_LOAD = 80
OPEN_CELLS = """
    const [start, end, done] = arguments;
    const links = [...document.querySelectorAll("#matrix a")].slice(start, end);
    const text = (selector) => (document.querySelector(`#detail ${selector}`) || {}).textContent;
    const open = (link) => new Promise((resolve) => {
      addEventListener("hashchange", resolve, { once: true });
      link.click();
    });
    (async () => {
      const seen = {};
      for (const link of links) {
        await open(link);
        seen[link.dataset.id] = [text(".replay pre"), text(".findings details[open] dl dd:last-of-type")];
      }
      done(seen);
    })();"""


def cell_of(scenario):
    row = ":".join(filter(None, [scenario["call"], scenario.get("variant")]))
    return f"{row}/{scenario['site'] or 'none'}"


def test_every_cell_opens_its_own_worst_finding_and_replay(page, audit_page, default_audit):
    seen = {}
    page.open(audit_page, "view=matrix")
    shown_rows = page.each("#matrix tbody th", "node.textContent")
    for start in range(0, len(page.texts("#matrix a")), CELLS_PER_LOAD):
        page.open(audit_page, "view=matrix")
        seen |= page.driver.execute_async_script(OPEN_CELLS, start, start + CELLS_PER_LOAD)
    gravity = {finding["id"]: WORST_FIRST.index(finding["kind"]) for finding in default_audit.findings}
    ran = {cell_of(each) for each in default_audit.scenarios.values() if each["outcome"] != "not-reached"}
    assert len(seen) > 250 and {cell for cell in ran if cell.split("/")[0] in shown_rows} <= seen.keys()
    for cell, (replay, finding) in seen.items():
        own = [scenario for scenario in default_audit.scenarios.values() if cell_of(scenario) == cell]
        scenario = next(scenario for scenario in own if scenario["replay"] == replay)
        worst = min((gravity[each] for other in own for each in other["findings"]), default=None)
        assert gravity.get(finding) == worst and (
            finding is None or finding in scenario["findings"]
        ), cell


@pytest.fixture(scope="session")
def replayed(session_user):
    """Runs each command once, for all browsers."""
    results = {}
    return lambda command: results.get(command) or results.setdefault(
        command, session_user.replay({"replay": command})
    )


def test_a_crashing_cell_shows_the_crash_in_view(page, audit_page, replayed):
    page.open(audit_page, "view=matrix")
    page.click(CRASHING_CELL)
    assert page.text("#detail h2") == "MPI_Comm_dup:inter at nextcid: crash"
    assert page.text("#detail details[open] summary").startswith("crash")
    assert page.is_in_view("#detail h2") and page.is_in_view("#detail .replay button")
    assert "crash" in [
        finding["kind"] for finding in replayed(page.text("#detail .replay pre")).findings
    ]


def test_names_stay_while_it_scrolls(page, audit_page):
    page.open(audit_page, "view=matrix")
    page.run("scrollTo(0, 1e6); document.querySelector('.scrolls').scrollTo(1e6, 1e6)")
    for selector in [
        "thead th:last-child",
        "tbody tr:last-child th",
        "tbody tr:last-child td:last-child",
    ]:
        assert page.is_in_view(f"#matrix {selector}"), selector


def test_its_words_need_no_key(page, audit_page):
    page.open(audit_page, "view=matrix")
    assert set(page.each("#matrix td > *", "node.firstChild.textContent")) <= {
        "clean",
        "not reached",
        "not run",
        *WORST_FIRST,
    }
    assert page.texts("#matrix thead th")[1:3] == ["no fault", "nextcidagreeing on an id"]
    assert all(page.texts("#matrix thead small")[2:])


def test_it_follows_the_filter(page, audit_page):
    page.open(audit_page, "view=matrix&kind=use-after-free")
    assert "MPI_Cart_create" in page.texts("#matrix tbody th") and "MPI_Comm_free" not in page.texts(
        "th"
    )
    assert set(page.each("#matrix a:not(.filtered-out)", "node.firstChild.textContent")) == {
        "use-after-free"
    }


def test_the_keyboard_is_enough(page, audit_page):
    page.open(audit_page, "view=matrix&q=MPI_Cart_create/")
    page.press(Keys.TAB, Keys.ENTER, Keys.TAB)
    while page.focus.get_attribute("data-type") != "cell":
        assert page.run("return document.activeElement.closest('#results')")
        page.press(Keys.TAB)
    page.press(Keys.DOWN, Keys.UP, *[Keys.RIGHT] * 3)
    cell = page.focus
    assert cell.accessible_name.startswith("MPI_Cart_create at activate: use-after-free")
    page.press(Keys.ENTER)
    assert page.focus.text == "MPI_Cart_create at activate: use-after-free"
    page.press(Keys.ESCAPE)
    assert page.focus == cell and not page.find("#detail").is_displayed()


@pytest.fixture(scope="session")
def large_page(session_user, default_audit):
    """10,000 scenarios in 1,000 rows, with a defect in each row."""
    leak = next(finding for finding in default_audit.findings if finding["kind"] == "leak")
    scenario = default_audit.scenarios[leak["scenarios"][0]]
    sites = ["nextcid", "fill_rest", "activate", "add_comm", "coll_select"] * 2
    report = {**default_audit.report, "defects": [], "findings": [], "scenarios": []}
    for row in range(1000):
        name = f"{row:016}"
        ids = [f"{row}/{column}" for column in range(len(sites))]
        report["findings"].append({**leak, "id": name, "defect": name, "scenarios": ids})
        report["scenarios"] += [
            {**scenario, "id": each, "call": f"MPI_Call_{row}", "site": site, "findings": [name]}
            for each, site in zip(ids, sites)
        ]
    session_user.write("large.json", json.dumps(report))
    return session_user.write_page("large.json")


def test_a_large_report_is_built_a_part_at_a_time(page, large_page):
    page.open(large_page)
    assert page.text("#shown") == "1000 defects" and len(page.texts(".row")) == 100
    page.click("#view .more")
    assert page.text("#view .more") == "Show more (800 left)"
    page.search(f"{987:016}")
    assert page.each(".row", "node.dataset.id") == [f"{987:016}"]
    page.open(large_page, "view=matrix")
    assert len(page.texts("#matrix tbody tr")) == 100 and len(page.texts("body *")) < 5000
    page.open(large_page, "view=matrix&cell=MPI_Call_777/activate")
    assert page.text("#detail h2") == "MPI_Call_777 at activate: leak"
    assert "1 more scenario of this call and site" in page.texts("#detail h3")
