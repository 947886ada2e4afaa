import pytest

from browser import SETUPS, Page
from harness import User


@pytest.fixture(scope="session")
def session_user(prefix, tmp_path_factory):
    return User(prefix, tmp_path_factory.mktemp("session"))


@pytest.fixture(scope="session")
def default_audit(session_user):
    return session_user.commfault("audit", output="default")


@pytest.fixture(scope="session")
def audit_page(session_user, default_audit):
    return session_user.write_page("default")


@pytest.fixture(scope="session", params=SETUPS, ids="-".join)
def page(request, tmp_path_factory):
    opened = Page(*request.param, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.driver.quit()
