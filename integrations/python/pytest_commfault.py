"""Makes each test a scope of commfault's, and fails the tests that have findings.

A test may leave handles for a wider fixture or a later test to free. So the result of a test that has
left any is held back until the last fixture is gone, and commfault has judged a snapshot. Only pytest's
terminal and its JUnit file are kept waiting. Every other hook runs when it would without this plugin.

This is loaded into whichever Python runs the tests, so it keeps to the syntax of 3.6.
"""
import copy
import ctypes
import functools
import gc
import json
import os
import subprocess
import sys
import tempfile
from typing import Any, Callable, Dict, Generator, List, Optional, Tuple
from xml.etree import ElementTree

import pytest

import commfault_exit_roots
import commfault_sweeps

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


class Scopes:
    """Opens and closes the scopes."""

    has_left_evidence = False  # whether the last test has left something to judge

    def pytest_collection_modifyitems(self, config: Any, items: List[pytest.Item]) -> None:
        only = os.environ.get("COMMFAULT_TEST")
        if only:
            config.hook.pytest_deselected(items=[item for item in items if item.nodeid != only])
            items[:] = [item for item in items if item.nodeid == only]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        shim.commfault_begin_test(item.nodeid.encode(errors="replace"))
        yield
        self.has_left_evidence = bool(shim.commfault_end_test())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """What a wider fixture makes is not the doing of the first test that asks for it."""
        is_wider = fixturedef.scope != "function"
        if is_wider:
            shim.commfault_begin_test(None)
        yield
        if is_wider:
            shim.commfault_end_test()


def writes_results(hook: Any) -> bool:
    return hook.plugin_name == "terminalreporter" or type(hook.plugin).__name__ == "LogXML"


class HeldResult:
    """The calls to the writers of results that one test has caused so far."""

    def __init__(self, item: pytest.Item) -> None:
        self.item = item
        self.calls: List[Tuple[Callable[..., Any], Tuple[Any, ...]]] = []
        self.report: Any = None  # of the test's body

    def deliver(self, failure: Any = None) -> None:
        for function, arguments in self.calls:
            function(*(failure if failure and each is self.report else each for each in arguments))
        self.calls = []


class Verdicts:
    """Holds results back, and turns those of tests with findings into failures."""

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.current: Optional[HeldResult] = None
        self.held_back: List[HeldResult] = []

    def pass_on(self, function: Callable[..., Any], *arguments: Any) -> None:
        report = arguments[0] if arguments and hasattr(arguments[0], "when") else None
        # A test that does not simply pass is reported at once.
        if self.current and report and not report.passed:
            self.current.deliver()
            self.current = None
        if not self.current:
            function(*arguments)
            return
        self.current.calls.append((function, arguments))
        if report and report.when == "call":
            self.current.report = report

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.current = HeldResult(item)
        outcome = yield
        result, self.current = self.current, None
        if result and result.report and not outcome.excinfo and self.scopes.has_left_evidence:
            self.held_back.append(result)
        elif result:
            result.deliver()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        hooks = session.config.hook
        for caller in (hooks.pytest_runtest_logreport, hooks.pytest_runtest_logfinish):
            for hook in filter(writes_results, caller.get_hookimpls()):
                hook.function = functools.partial(self.pass_on, hook.function)
        outcome = yield
        findings = {}
        # A session that was cut short has not torn its fixtures down yet.
        if self.held_back and not outcome.excinfo:
            try:
                findings = findings_by_test()
            except (OSError, ElementTree.ParseError) as error:
                print(f"commfault: only the final report will judge the tests: {error}", file=sys.stderr)
        for result in self.held_back:
            finish(session.config, result, findings.get(result.item.nodeid))


def call_only(config: Any, name: str, is_wanted: Callable[[Any], bool], **arguments: Any) -> None:
    others = [hook.plugin for hook in getattr(config.hook, name).get_hookimpls() if not is_wanted(hook)]
    config.pluginmanager.subset_hook_caller(name, others)(**arguments)


def finish(config: Any, result: HeldResult, finding: Optional[str]) -> None:
    item = result.item
    call_only(config, "pytest_runtest_logstart", writes_results, nodeid=item.nodeid, location=item.location)
    if not finding:
        result.deliver()
        return
    failure = copy.copy(result.report)
    failure.outcome = "failed"
    failure.longrepr = "commfault: " + finding
    result.deliver(failure)
    # Ranks may fail different tests, so a hook of the suite's own that communicates would hang.
    call_only(
        config,
        "pytest_runtest_logreport",
        lambda hook: not writes_results(hook) and not hook.plugin_name.endswith("conftest.py"),
        report=failure,
    )


def pytest_addoption(parser: Any) -> None:
    commfault_sweeps.add_options(parser)


def pytest_configure(config: Any) -> None:
    if not is_preloaded:
        return
    scopes = Scopes()
    config.pluginmanager.register(scopes)
    if judge and config.getoption("commfault_sweep"):
        config.pluginmanager.register(commfault_sweeps.Sweeps(config, shim, judge))
    # A worker of pytest-xdist has to send each result while its test is the current one.
    if judge and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Verdicts(scopes))
