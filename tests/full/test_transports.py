"""The transports and components of real clusters, in a network namespace that has only loopback."""
import os

import pytest

from harness import counted_only, summary, unavailable
from open_mpis import DEBIAN, OpenMpi, conda

SETTINGS = {
    "ucx": {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"},
    "ofi": {"pml": "cm", "mtl": "ofi", "mtl_ofi_provider_include": "tcp;ofi_rxm"},
    "han": {"coll_han_priority": "100", "coll": "^adapt"},  # test_hosts.py has it across hosts
    "monitoring": {"pml": "ob1,monitoring", "pml_monitoring_enable": "1"},
}
# What Open MPI prints when it has selected the component.
PROOF = {
    "ucx": "select: component ucx selected",
    "ofi": "select: component cm selected",
    "han": "component han open function successful",
    "monitoring": "component available: monitoring",
}
BUILDS = {"4.1.4": lambda: OpenMpi(DEBIAN), "5.0.11": lambda: conda("5.0.11")}
CASES = "MPI_Comm_dup:inter,MPI_Comm_dup:fault-tolerant,MPI_Comm_split:reordered,MPI_Cart_create:reordered"


@pytest.fixture
def isolated(user):
    if os.geteuid() != 0:
        unavailable("making network namespaces needs root")
    user.wrapper = ["unshare", "--net", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"]
    return user


def lost_by_scenario(audit):
    return {
        name: summary(counted_only(audit.causes_in(name)))
        for name, scenario in audit.scenarios.items()
        if scenario["outcome"] in ("clean", "findings")
    }


@pytest.mark.parametrize("version", BUILDS)
@pytest.mark.parametrize("component", SETTINGS)
def test_no_false_alarm_and_the_same_findings(isolated, program, version, component):
    open_mpi = BUILDS[version]()
    env = {f"OMPI_MCA_{name}": value for name, value in SETTINGS[component].items()}
    env |= {"UCX_TLS": "self,sm", **open_mpi.env}
    verbose = {"OMPI_MCA_pml_base_verbose": "10", "OMPI_MCA_coll_base_verbose": "10"}
    forgetful = isolated.run(open_mpi.job(2, program("forgetful.c"), "communicator"), env=env | verbose)
    assert summary(forgetful.findings) == ["leak:communicator"]
    assert PROOF[component] in forgetful.out + forgetful.err
    for behaviour in ["constructors", "groups"]:
        job = open_mpi.job(2, program("correct.c"), behaviour)
        found, usual = isolated.run(job, env=env), isolated.run(job, env=open_mpi.env)
        assert (found.status, summary(found.findings)) == (usual.status, summary(usual.findings)), found
    # On one host, han serves only this case. Beside the monitoring, its error paths really crash more.
    cases = CASES + (",MPI_Comm_split:han" if component == "han" else "")
    flags = ["--np", 2, "--sites", "nextcid,activate,comm_set", "--calls", cases]
    usual = lost_by_scenario(open_mpi.audit(isolated, *flags))
    assert lost_by_scenario(open_mpi.audit(isolated, *flags, env=env)) == usual and any(usual.values())
