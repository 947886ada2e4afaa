"""Open MPI as Ubuntu builds it: with -Bsymbolic-functions and link-time optimisation."""
import pytest

from harness import CACHE, ROOT, summary
from roots import check

HOME = CACHE / "source-4.1.4-ubuntu"
MPIRUN = HOME / "stock/bin/mpirun"


@pytest.fixture(autouse=True)
def build():
    check(ROOT / "tests/full/build-openmpi", "4.1.4-ubuntu", HOME)


def symptoms(audit):
    return {name: (s["outcome"], set(summary(audit.findings_of(name)))) for name, s in audit.scenarios.items()}


def test_the_audit_gives_the_defects_of_the_stock_build(user):
    stock, bound = user.commfault("audit"), user.commfault("audit", "--mpirun", MPIRUN, output="bound")
    assert symptoms(stock) == symptoms(bound)
