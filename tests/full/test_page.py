"""The HTML report, in headless Chromium."""
import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from harness import mpirun, wait_until


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        *(["no-sandbox"] if os.geteuid() == 0 else []),
    ]:
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver
        assert driver.get_log("browser") == []


@pytest.fixture(scope="module")
def audited(module_user):
    flags = ["--np", 1, "--calls", "MPI_Comm_split,MPI_Cart_create,MPI_Dist_graph_create"]
    module_user.commfault("audit", *flags, "--history", output="audit")
    module_user.commfault("audit", *flags[:3], "MPI_Comm_split", output="baseline")
    return module_user


def show(browser, user, *words):
    browser.get(user.write("page.html", user.render("html", *words)).as_uri())


def texts(browser, selector):
    """In one step, since the page may redraw between two."""
    nodes = "[...document.querySelectorAll(arguments[0])]"
    return browser.execute_script(
        f"return {nodes}.map((n) => n.innerText ?? n.textContent)", selector
    )


def titles(browser):
    return texts(browser, "#findings > div > div > details > summary")


def test_a_cell_shows_its_findings_with_their_graph_and_history(browser, audited):
    show(browser, audited, "audit")
    assert len(titles(browser)) == 5
    cell = browser.find_element("css selector", "[data-call=MPI_Comm_split][data-site=activate]")
    cell.click()
    assert (cell.text, titles(browser)) == ("leak", ["leak: communicator lost in MPI_Comm_split"])
    assert texts(browser, ".graph text")[:4] == [
        "communicator",
        "expected 0 ≠ actual 1",
        "group",
        "expected 2 = actual 2",
    ]
    assert "Every retain and release (1)" in texts(browser, "#findings summary")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_keyboard_is_enough(browser, audited):
    show(browser, audited, "audit")
    webdriver.ActionChains(browser).send_keys(
        Keys.TAB, Keys.TAB, Keys.DOWN, *[Keys.RIGHT] * 3, Keys.ENTER
    ).perform()
    assert (
        browser.switch_to.active_element.get_attribute("aria-label")
        == "MPI_Cart_create at activate: UAF"
    )
    assert len(titles(browser)) == 1


def test_filters(browser, audited):
    show(browser, audited, "audit", "--baseline", "baseline")
    for name, value, count in [
        ("kind", "use-after-free", 2),
        ("class", "topology", 1),
        ("owner", "mpi", 5),
    ]:
        Select(browser.find_element("name", name)).select_by_visible_text(value)
        assert len(titles(browser)) == count
        browser.find_element("css selector", "[type=reset]").click()
        wait_until(lambda: len(titles(browser)) == 5, seconds=5)
    browser.find_element("name", "new").click()
    assert len(titles(browser)) == 4


def test_growth_and_hostile_names(browser, user, program):
    name = "</script><img src=x onerror=alert(1)><!--"
    app = program("forgetful.c")
    user.run(mpirun(1, app, "communicator", ":", "-n", 1, app, "communicator"), env={"NAME": name})
    show(browser, user, "commfault-out")
    assert name in texts(browser, "dd") and texts(browser, "img") == []
    user.run(mpirun(1, app, "growing", 20))
    show(browser, user, "commfault-out")
    assert texts(browser, ".growth")[0].startswith("growing: 20 × communicator from MPI_Comm_split")


def test_ten_thousand_scenarios_make_a_small_page(browser, audited):
    report = audited.report("audit").report
    leaky = next(scenario for scenario in report["scenarios"] if scenario["findings"])
    report["scenarios"] += [{**leaky, "id": f"copy {number}"} for number in range(10000)]
    audited.write("large.json", json.dumps(report))
    show(browser, audited, "large.json")
    browser.find_element(
        "css selector", f"[data-call={leaky['call']}][data-site={leaky['site']}]"
    ).click()
    assert "Show more (9901 left)" in texts(browser, "#scenarios button")
    assert browser.execute_script("return document.querySelectorAll('*').length") < 1000
