"""The HTML report: its header, defects, filters, baselines and growth."""
import re

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from browser import SIZES
from harness import mpirun
from open_mpis import DENSE_GROUPS, SOURCE_4, conda

HOSTILE = "</script><img src=x onerror=alert(1)><!--/*MODULES*/"
BEFORE = {"kept": 5, "grows": 60, "small": 80, "large": 800}

# The lowest contrast of any text with its background, as WCAG defines it, and the smallest font.
LEGIBILITY = """
    const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (value) => (value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const behind = (node) => {
      const colour = parts(getComputedStyle(node).backgroundColor);
      return colour[3] === 0 ? behind(node.parentElement) : colour;
    };
    const nodes = [...document.querySelectorAll("body *")].filter((node) =>
      node.getClientRects().length && [...node.childNodes].some((child) => child.data && child.data.trim()));
    const ratios = nodes.map((node) =>
      luminance(parts(getComputedStyle(node).color)) / luminance(behind(node)));
    return [Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))),
      Math.min(...nodes.map((node) => parseFloat(getComputedStyle(node).fontSize)))];"""


def run_leaks(user, output, counts):
    """Runs a program in which each of the named functions leaks that many communicators."""
    source = ["#include <mpi.h>", "static MPI_Comm made;"]
    for name, count in counts.items():
        source.append(
            f"void {name}(void) {{ for (int n = {count}; n--;) MPI_Comm_dup(MPI_COMM_SELF, &made); }}"
        )
    calls = "".join(f"{name}();" for name in counts)
    user.write(
        "solver.c", "\n".join([*source, f"int main(void) {{ MPI_Init(0, 0); {calls} MPI_Finalize(); }}"])
    )
    assert user.shell("mpicc", "-g", "solver.c", "-o", "solver").returncode == 0
    user.run(mpirun(1, "./solver"), output=output)


@pytest.fixture(scope="session")
def pages(session_user, program):
    user, forgetful = session_user, program("forgetful.c")
    run_leaks(user, "before", BEFORE)
    run_leaks(user, "after", {"kept": 5, "grows": 90, "added": 8})
    run_leaks(user, "clean", {})
    run_leaks(user, "many", {f"step_{number}": 1 for number in range(130)})
    user.run(mpirun(1, forgetful, "group_handle"), "--history", output="handle")
    user.run(mpirun(1, forgetful, "communicator"), env={"NAME": HOSTILE}, output="hostile")
    user.run(["true"], output="inconclusive")
    flags = ["--np", 1, "--calls", "MPI_Comm_split", "--sites", "activate", "--history"]
    SOURCE_4.stock.audit(user, *flags, env=DENSE_GROUPS, output="lines")
    user.run(SOURCE_4.stock.job(4, program("fallible.c"), "even_ranks"), output="procs")
    flags = ["--np", 2, "--calls", "MPI_Comm_dup:inter", "--sites", "coll_select", "--history"]
    conda("5.0.11").audit(user, *flags, output="histories")
    names = [
        "before",
        "clean",
        "many",
        "handle",
        "hostile",
        "inconclusive",
        "lines",
        "histories",
        "procs",
    ]
    return {
        **{name: user.write_page(name) for name in names},
        "after": user.write_page("after", "--baseline", "before"),
        "all fixed": user.write_page("clean", "--baseline", "before"),
    }


def test_the_browser_is_set_up_as_named(page, pages):
    page.open(pages["clean"])
    assert page.run("return [innerWidth, innerHeight]") == list(SIZES[page.size])
    assert page.run(f"return matchMedia('(prefers-color-scheme: {page.scheme})').matches")


def test_the_first_screen(page, audit_page, default_audit):
    page.open(audit_page)
    assert page.text("h1").startswith("Open MPI 4.1.4 /") and "libmpi.so" in page.text("h1")
    assert page.texts("[name=owner]") == [f"Open MPI {len(default_audit.defects)}"]
    assert sum(map(int, page.texts("[name=trigger] b"))) == len(default_audit.defects)
    first_page = default_audit.defects[:100]
    assert page.each(".row", "node.dataset.id") == [defect["id"] for defect in first_page]
    filters = ["#filters > summary"] if page.size == "phone" else ["[name=kind]", "[name=owner]"]
    for selector in ["h1", "#status", *filters, ".rows li:nth-child(2) code"]:
        assert page.is_in_view(selector), selector
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    if len(default_audit.defects) > len(first_page):
        page.click("#view .more")
    assert page.each(".row", "node.dataset.id") == [defect["id"] for defect in default_audit.defects]


def test_rows_are_distinct(page, pages, audit_page):
    page.open(audit_page)
    assert len(set(page.texts(".row"))) == len(page.texts(".row"))
    page.open(pages["many"])
    page.click("#view .more")
    assert len(set(page.texts(".row .title"))) == 130 and page.text("h1").startswith("solver ")


def test_a_defect_shows_its_evidence(page, pages):
    page.open(pages["lines"])
    page.click(".row")
    assert page.is_in_view("#detail h2") and page.text("#detail h2").startswith(
        "ompi_comm_split_with_info"
    )
    marked = page.texts(".excerpt mark")
    assert "ompi_comm_activate" in marked[0] and "return rc;" in marked[-2]
    assert any("ompi_comm_free" in line for line in set(page.texts(".excerpt .line")) - set(marked))
    assert {"MPI_Comm_split", "activate"} <= set(page.texts("#detail dd"))
    assert [text.split()[0] for text in page.texts(".stack .blamed")] == [
        "ompi_comm_split_with_info"
    ] * len(page.texts(".stack"))
    page.click(".history summary")
    assert page.texts(".history li summary")[0].startswith("+1, to 1, in MPI_Comm_split")


def test_a_graph_has_whole_labels_and_a_caption(page, pages, audit_page):
    page.open(pages["lines"])
    page.click(".row")
    assert page.texts(".graph .node")[:3] == [
        "communicator 1 reference, but 0 expected",
        "group 2 references, as expected",
        "1 proc",
    ]
    assert "An arrow leads" in page.text("figcaption") and "reference count" in page.text("figcaption")
    for path, label in [(audit_page, "communicator MPI_COMM_NULL"), (pages["procs"], r"proc \d")]:
        page.open(path, "kind=over-release" if path == audit_page else "")
        page.click(".row")
        assert re.fullmatch(label, page.text(".graph b"))
        assert page.run("return detail.scrollWidth <= detail.clientWidth")


def test_a_history_or_why_there_is_none(page, pages, audit_page):
    page.open(pages["handle"])
    assert page.text(".history p").startswith("None: the program took this handle once")
    assert "--history" not in page.text("#detail")
    page.open(pages["histories"], "kind=over-release")
    assert page.text(".history summary").startswith("Every retain") and "--history" not in page.text(
        "#detail"
    )
    page.open(audit_page, "kind=leak&q=communicator")
    assert "Add --history" in page.text(".history p")


def test_search(page, pages, audit_page, default_audit):
    defect = next(each for each in default_audit.defects if each["function"] == "ompi_comm_create")
    for words in ["OMPI_COMM_CREATE returns", defect["id"], defect["findings"][-1], defect["calls"][0]]:
        page.open(audit_page)
        page.search(words)
        found = page.each(".row", "node.dataset.id")
        assert defect["id"] in found and len(found) < len(default_audit.defects) / 2, words
    page.open(pages["lines"], "q=communicator/comm.c")
    assert len(page.texts(".row")) == 1


def test_the_address_holds_filter_and_selection(page, audit_page, default_audit):
    crashing = {finding["defect"] for finding in default_audit.findings if finding["kind"] == "crash"}
    crashes = [defect["title"] for defect in default_audit.defects if defect["id"] in crashing]
    page.open(audit_page)
    page.choose("kind", "crash")
    page.click(".rows li:last-child .row")
    address = page.driver.current_url
    page.driver.get("about:blank")
    for come_back in [
        page.driver.back,
        page.driver.refresh,
        lambda: page.open(audit_page, address.split("#")[1]),
    ]:
        come_back()
        page.wait_for("#detail h2", crashes[-1:])
        assert page.texts(".row .title") == crashes and page.texts("[aria-pressed=true]") == [
            f"crash {len(crashes)}"
        ]
        assert page.is_in_view("#detail h2")


def test_back_and_forward(page, pages):
    page.open(pages["before"])
    page.search("large")
    titles = page.texts(".row .title")
    page.driver.back()
    page.wait_for("#shown", ["4 defects"])
    assert page.find("#search").get_attribute("value") == ""
    page.driver.forward()
    page.wait_for(".row .title", titles)
    assert page.find("#search").get_attribute("value") == "large" and len(titles) == 1


def test_a_link_to_another_run_says_so(page, pages):
    page.open(pages["before"], "defect=0123&view=nonsense")
    assert page.text("#detail h2") == "Not in this report" and len(page.texts(".row")) == 4


def test_a_change_of_filter_keeps_what_is_open(page, pages):
    page.open(pages["lines"])
    if page.size == "phone":
        page.click(".row")
    page.click(".history summary")
    page.run("location.hash += '&q=nothing+like+this'")
    page.settle()
    assert page.text("#empty") == 'Nothing here fits the search "nothing like this".'
    assert page.find(".history details").get_attribute("open")
    page.show_results()
    page.click("#clear")
    assert len(page.texts(".row")) == 1


def test_growth_has_one_scale_and_follows_the_filter(page, pages):
    page.open(pages["before"])
    page.click("#views [data-view=growth]")
    large, small, *_ = page.each(".chart polyline", "node.getBBox().height")
    assert large == pytest.approx(10 * small) and page.texts(".chart .axis span") == ["800", "0"] * 4
    page.search("small")
    assert page.texts(".growth p") == ["80 communicators from MPI_Comm_dup at solver.c:5"]


def test_what_is_fixed_is_not_growing(page, pages):
    page.open(pages["all fixed"], "view=growth")
    assert page.texts(".chart") == [] and page.text("#status").startswith("Passed Better than")
    assert page.text("#shown") == "0 defects, and 4 that only the baseline has"
    page.click(".row")
    page.click(".findings summary")
    assert page.texts("#detail :is(.graph, .advice, .grave)") == [] and "growing" not in page.text(
        "main"
    )


def test_changes_since_the_baseline(page, pages):
    page.open(pages["after"])
    badges = ".row .badge:not(.mild)"
    assert sorted(page.texts(badges)) == ["fixed", "fixed", "grown, 60 to 90", "new", "unchanged"]
    assert len(set(page.each(badges, "getComputedStyle(node).backgroundColor"))) == 4
    assert page.text("#shown") == "3 defects, and 2 that only the baseline has"
    assert page.texts("[name=kind]") == ["leak 3"]
    for change, functions in [("new", ["added"]), ("fixed", ["large", "small"])]:
        page.choose("change", change)
        assert [title.split()[0] for title in page.texts(".row .title")] == functions


def test_success_is_plain_and_doubt_has_its_reason(page, pages):
    page.open(pages["clean"])
    assert page.text("#status").startswith("Passed No findings") and page.is_in_view("#detail h2")
    assert not any(page.each("input, #totals *, #views, #shown", "node.getClientRects().length"))
    passed = page.each("#status strong", "getComputedStyle(node).backgroundColor")
    page.open(pages["inconclusive"])
    assert page.text("#status").startswith("Inconclusive No process wrote a ledger")
    assert (
        page.is_in_view("#status")
        and page.each("#status strong", "getComputedStyle(node).backgroundColor") != passed
    )


def test_text_stays_text(page, pages):
    page.open(pages["hostile"], "q=<img src=x>")
    assert page.texts("img") == [] and "<img src=x>" in page.text("#empty")
    page.click("#clear")
    assert HOSTILE in page.texts("dd") and page.texts("img") == []


def test_the_keyboard_copies_the_replay(page, pages):
    page.open(pages["before"])
    page.press(Keys.TAB, Keys.ENTER, Keys.TAB, Keys.TAB, Keys.ENTER)
    assert page.focus.text.startswith("small never frees")
    page.press(Keys.TAB, Keys.TAB)
    assert page.focus.accessible_name == "Copy the replay command"
    command = page.text(".replay pre")
    page.press(Keys.ENTER)
    page.wait_for(".replay [role=status]:not(:empty)", ["Copied."])
    page.press(Keys.ESCAPE)
    assert page.focus.text.startswith("small never frees")
    page.click("#search")
    webdriver.ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("v").key_up(
        Keys.CONTROL
    ).perform()
    assert page.find("#search").get_attribute("value") == command


def test_all_is_legible_and_labelled(page, pages, audit_page):
    for path, state in [
        (pages["after"], ""),
        (pages["after"], "view=growth"),
        (audit_page, "view=matrix"),
        (pages["inconclusive"], ""),
        (pages["lines"], ""),
    ]:
        page.open(path, state)
        assert page.run("return document.documentElement.scrollWidth <= innerWidth")
        page.click("#view a")
        contrast, font_size = page.run(LEGIBILITY)
        assert contrast >= 4.5 and font_size >= 12, (path, state)
        assert all(
            page.each(
                "a, button, input, summary, [role=img]", "node.ariaLabel || node.textContent.trim()"
            )
        )
