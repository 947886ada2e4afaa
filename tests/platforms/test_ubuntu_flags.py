"""Open MPI as Ubuntu builds it: with -Bsymbolic-functions and link-time optimisation."""
import pytest

from full.open_mpis import Edit, SourceBuild
from harness import ROOT, STEP_SITES, summary
from roots import check

UBUNTU = SourceBuild("4.1.4-ubuntu", [])
SAME_COMPONENTS = {"OMPI_MCA_topo": "basic"}  # the source build has no treematch


@pytest.fixture(autouse=True)
def build():
    check(ROOT / "tests/full/build-openmpi", UBUNTU.version, UBUNTU.home)


def symptoms(audit):
    """By case and site, since inlining changes how many stacks lead to a collective or a message."""
    found = {}
    for name in audit.scenarios:
        found.setdefault(tuple(name.split("/")[:2]), set()).update(summary(audit.findings_of(name)))
    return found


def kinds_by_call(audit):
    return {(finding["call"], finding["kind"], finding["class"]) for finding in audit.findings}


def test_the_audit_gives_the_defects_of_the_stock_build(user):
    stock = user.commfault("audit", env=SAME_COMPONENTS)
    bound = UBUNTU.stock.audit(user, env=SAME_COMPONENTS)
    assert "binds its own calls" in bound.text and "binds its own calls" not in stock.text
    assert "inlined away" not in bound.text
    usual, found = symptoms(stock), symptoms(bound)
    steps = [key for key in usual if key[-1] in STEP_SITES.split(",")]
    assert steps and {key: usual[key] for key in steps} == {key: found.get(key) for key in steps}
    assert kinds_by_call(stock) == kinds_by_call(bound)


def test_a_site_that_was_inlined_away_is_named(user, tmp_path):
    forced = r"__attribute__((always_inline)) inline \g<0>"
    inline = Edit("communicator/comm_request.c", 248, r".*ompi_comm_request_get", forced)
    open_mpi = UBUNTU.variant(tmp_path / "inlined", [inline])
    audit = open_mpi.audit(user, "--calls", "MPI_Comm_idup", "--sites", "comm_request,nextcid")
    assert "The site comm_request was inlined away" in audit.text and "site nextcid was" not in audit.text
    assert audit.scenarios["MPI_Comm_idup/comm_request"]["outcome"] == "not-reached"
    assert "no: inlined away" in user.commfault("doctor", "--mpirun", open_mpi.mpirun).out
