"""Makes each test a scope of commfault's, and fails the tests that have findings.

A test may leave handles for a wider fixture or a later test to free. So the result of a test that has
left any is held back until the last fixture is gone, and commfault has judged a snapshot.

This is loaded into whichever Python runs the tests, so it keeps to the syntax of 3.6.
"""
import ctypes
import gc
import json
import os
import subprocess
import sys
import tempfile
from typing import Any, Dict, Generator, List, Optional, Tuple
from xml.etree import ElementTree

import pytest
from _pytest.runner import runtestprotocol

import commfault_exit_roots

shim = ctypes.PyDLL(None)
is_preloaded = hasattr(shim, "commfault_begin_test")
judge = json.loads(os.environ.get("COMMFAULT_JUDGE", "[]"))

if is_preloaded and judge:
    commfault_exit_roots.watch_atexit()


def findings_by_test() -> Dict[str, str]:
    gc.collect()
    held = commfault_exit_roots.reachable_at_exit()
    words = [number for item in held for number in (id(item), type(item).__basicsize__)]
    ranges = (ctypes.c_size_t * len(words))(*words)
    with tempfile.TemporaryDirectory(prefix="commfault-") as folder:
        path = os.fsencode(os.path.join(folder, "snapshot.ledger"))
        if not shim.commfault_snapshot(path, ranges, ctypes.c_size_t(len(held))):
            raise OSError("the shim could not write a snapshot")
        report = subprocess.run([*judge, "--format=junit", folder], stdout=subprocess.PIPE, check=False)
    cases = ElementTree.fromstring(report.stdout).iter("testcase")
    return {case.attrib["name"]: case.findtext("failure", "") for case in cases}


def log(item: pytest.Item, reports: List[Any]) -> None:
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)


class Scopes:
    """Opens and closes the scopes."""

    is_in_test = False

    def end_test(self) -> bool:
        """Returns whether the test has left something to judge."""
        was_in_test, self.is_in_test = self.is_in_test, False
        return was_in_test and bool(shim.commfault_end_test())

    def pytest_collection_modifyitems(self, config: Any, items: List[pytest.Item]) -> None:
        only = os.environ.get("COMMFAULT_TEST")
        if only:
            config.hook.pytest_deselected(items=[item for item in items if item.nodeid != only])
            items[:] = [item for item in items if item.nodeid == only]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        shim.commfault_begin_test(item.nodeid.encode(errors="replace"))
        self.is_in_test = True
        yield
        self.end_test()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """What a wider fixture makes is not the doing of the first test that asks for it."""
        is_wider = fixturedef.scope != "function"
        if is_wider:
            shim.commfault_begin_test(None)
        yield
        if is_wider:
            shim.commfault_end_test()


def may_hold_back(item: pytest.Item) -> bool:
    """Ranks may hold back different tests. A hook of the suite's own that communicates when a result
    is logged would then hang. And pytest-rerunfailures runs its tests itself."""
    hooks = [getattr(item.config.hook, "pytest_runtest_log" + name) for name in ("start", "report", "finish")]
    names = [each.plugin_name for hook in hooks for each in hook.get_hookimpls()]
    return not item.get_closest_marker("flaky") and not any(name.endswith("conftest.py") for name in names)


class Verdicts:
    """Holds results back, and turns those of tests with findings into failures."""

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.held_back: List[Tuple[pytest.Item, List[Any]]] = []

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: Optional[pytest.Item]) -> Optional[bool]:
        if not may_hold_back(item):
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        if self.scopes.end_test() and all(report.passed for report in reports):
            self.held_back.append((item, reports))
        else:
            log(item, reports)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        outcome = yield
        findings = {}
        # A session that was cut short has not torn its fixtures down yet.
        if self.held_back and not outcome.excinfo:
            try:
                findings = findings_by_test()
            except (OSError, ElementTree.ParseError) as error:
                print(f"commfault: only the final report will judge the tests: {error}", file=sys.stderr)
        for item, reports in self.held_back:
            for report in reports:
                if report.when == "call" and findings.get(item.nodeid):
                    report.outcome = "failed"
                    report.longrepr = "commfault: " + findings[item.nodeid]
            item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
            log(item, reports)


def pytest_configure(config: Any) -> None:
    if not is_preloaded:
        return
    scopes = Scopes()
    config.pluginmanager.register(scopes)
    # A worker of pytest-xdist has to send each result while its test is the current one.
    if judge and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Verdicts(scopes))
