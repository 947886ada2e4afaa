import functools

import pytest

from browser import SETUPS, Page
from harness import User
from open_mpis import conda


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share an audit, or edit the same source trees, have to run in one process."""
    for item in items:
        if "whole_audit" in item.fixturenames:
            group = "audits"
        else:
            group = "sources" if {"SOURCE_4", "SOURCE_5"} & set(vars(item.module)) else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def session_user(prefix, tmp_path_factory):
    return User(prefix, tmp_path_factory.mktemp("session"))


@pytest.fixture(scope="session")
def whole_audit(session_user):
    """Runs the default audit of a version once, into a folder of that name."""

    @functools.cache
    def audit(version):
        if version == "4.1.4":
            return session_user.commfault("audit", output=version)
        return conda(version).audit(session_user, output=version)

    return audit


@pytest.fixture(scope="session")
def default_audit(whole_audit):
    return whole_audit("4.1.4")


@pytest.fixture(scope="session")
def audit_page(session_user, default_audit):
    return session_user.write_page("4.1.4")


@pytest.fixture(scope="session", params=SETUPS, ids="-".join)
def page(request, tmp_path_factory):
    opened = Page(*request.param, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.driver.quit()
