"""Two hosts made of network namespaces, which are connected only to each other."""
import os
import subprocess

import pytest

from harness import summary, unavailable, wait_until
from open_mpis import DEBIAN, DENSE_GROUPS, SOURCE_4, Edit, OpenMpi, conda

ADDRESSES = {"near": "192.0.2.1", "far": "192.0.2.2"}
OVER_THE_LINK = {"OMPI_MCA_btl_tcp_if_include": "link0", "OMPI_MCA_oob_tcp_if_include": "link0"}
# han asks for coll/adapt, which retains the modules that it falls back on and never releases them.
WITHOUT_ADAPT = {"OMPI_MCA_coll": "^adapt"}


def ip(*words):
    subprocess.run(["ip", *words], check=True, timeout=30)


@pytest.fixture
def hosts(user):
    if os.geteuid() != 0:
        unavailable("making network namespaces needs root")
    near, far = spaces = [f"commfault-{os.getpid()}-{host}" for host in ADDRESSES]
    try:
        for space in spaces:
            ip("netns", "add", space)
        ip("-n", near, "link", "add", "link0", "type", "veth", "peer", "link0", "netns", far)
        for space, address in zip(spaces, ADDRESSES.values()):
            ip("-n", space, "address", "add", f"{address}/24", "dev", "link0")
            ip("-n", space, "link", "set", "link0", "up")
            ip("-n", space, "link", "set", "lo", "up")
        # As ssh would: another host name, and none of our environment.
        user.write(
            "agent",
            f"#!/bin/sh\nshift\nexec env -i PATH=/usr/sbin:/usr/bin HOME=/ ip netns exec {far} "
            'unshare --uts sh -c "hostname far; $*"\n',
        ).chmod(0o755)
        user.wrapper = [
            "ip",
            "netns",
            "exec",
            near,
            "unshare",
            "--uts",
            "sh",
            "-c",
            'hostname near; exec "$@"',
            "sh",
        ]
        yield user
    finally:
        for space in spaces:
            subprocess.run(["ip", "netns", "delete", space], timeout=30)


def across(user, open_mpi, per_host, *words):
    placement = [
        "--mca",
        "plm_rsh_agent",
        user.folder / "agent",
        "--bind-to",
        "none",
        "--host",
        f"near:{per_host},{ADDRESSES['far']}:{per_host}",
    ]
    return open_mpi.job(2 * per_host, *placement, *words, btl="self,vader,tcp")


@pytest.mark.parametrize("han_priority", ["0", "100"])
def test_sentinels_first_contacts_and_sub_communicators_are_no_findings(
    hosts, program, han_priority
):
    env = {**OVER_THE_LINK, **WITHOUT_ADAPT, "OMPI_MCA_coll_han_priority": han_priority}
    for behaviour in ["constructors", "groups"]:
        job = across(hosts, OpenMpi(DEBIAN), 2, program("correct.c"), behaviour)
        hosts.run(job, env=env).assert_clean()
    job = across(hosts, OpenMpi(DEBIAN), 2, program("forgetful.c"), "communicator")
    finding = hosts.run(job, env=env).finding
    assert (finding["owner"], finding["ranks"]) == ("application", [0, 1, 2, 3])
    assert ("communicator" in [held["class"] for held in finding["holds"]]) == (
        han_priority == "100"
    )


def test_open_mpi_5_across_hosts(hosts, program):
    env = {**OVER_THE_LINK, **conda("5.0.11").env, "PRTE_MCA_prte_if_include": "link0"}
    job = across(hosts, conda("5.0.11"), 2, program("correct.c"), "constructors")
    hosts.run(job, env={**env, **WITHOUT_ADAPT}).assert_clean()
    lost = hosts.run(job, env=env).findings
    assert lost and all("_coll_" in finding["class"] and finding["owner"] == "mpi" for finding in lost)


def test_a_rule_reaches_remote_ranks(hosts, program):
    job = across(hosts, OpenMpi(DEBIAN), 2, program("fallible.c"), "loop", 1)
    result = hosts.inject("activate:ranks=2-3", job, env=OVER_THE_LINK)
    assert (summary([result.finding]), result.finding["ranks"]) == (["leak:communicator"], [2, 3])
    assert len(list(hosts.folder.rglob("far.*.ledger"))) == 2


def test_remote_ranks_get_the_shim_whatever_starts_the_launcher(hosts, program):
    hosts.write("app", f"-n 2 --host near,{ADDRESSES['far']} {program('forgetful.c')} communicator\n")
    hosts.write("job.sh", f"mpirun --mca btl self,tcp --mca plm_rsh_agent {hosts.folder}/agent --app app\n")
    assert hosts.run(["sh", "job.sh"], env=OVER_THE_LINK).finding["ranks"] == [0, 1]
    assert len(list(hosts.folder.rglob("far.*.ledger"))) == 1


def resolve_a_proc_in(call, hosts, program, open_mpi):
    job = across(hosts, open_mpi, 1, program("fallible.c"), "translates")
    return hosts.inject(f"proc_resolve:call=MPI_Group_{call}", job, env=OVER_THE_LINK)


def test_a_sentinel_beside_a_pointer(hosts, program):
    finding = resolve_a_proc_in("translate_ranks", hosts, program, conda("4.0.5")).finding
    assert (finding["kind"], finding["call"]) == ("wrong-result", "MPI_Group_translate_ranks")
    assert finding["detail"] == "Open MPI answered MPI_UNDEFINED; by process names the answer is 1."


def test_every_group_operations_answer_is_checked(hosts, program):
    comparisons = [
        Edit(f"group/{file}.c", line, r"0 == opal_compare_proc\(.*?\)", "0")
        for file, line in [("group", 118), ("group", 472), ("group", 532), ("group_plist", 49)]
    ]
    # A build with sparse groups resolves every proc here, and would leave no sentinel.
    lookups = [Edit("group/group.c", line, "OMPI_GROUP_SPARSE", "0") for line in (563, 591)]
    blind = SOURCE_4.variant(hosts.folder / "variant", comparisons + lookups)
    hosts.environment.update(DENSE_GROUPS)
    for call in ["translate_ranks", "compare", "union", "intersection", "difference"]:
        resolve_a_proc_in(call, hosts, program, OpenMpi(DEBIAN)).assert_clean()
        assert summary(resolve_a_proc_in(call, hosts, program, blind).findings) == [
            "wrong-result:group"
        ]


def test_srun(hosts, program):
    folder = hosts.folder
    hosts.environment["SLURM_CONF"] = str(
        hosts.write(
            "slurm.conf",
            f"""
ClusterName=test
SlurmctldHost=near({ADDRESSES['near']})
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=near NodeAddr={ADDRESSES['near']} CPUs=2
PartitionName=all Nodes=near Default=YES State=UP
""",
        )
    )
    hosts.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")  # which, unused, needs no mount
    (folder / "state").mkdir()
    (folder / "spool").mkdir()
    daemons = [hosts.start(name, "-D") for name in ["slurmctld", "slurmd"]]
    try:
        wait_until(
            lambda: hosts.shell("sinfo", "--noheader", "--format=%t").stdout.strip() == "idle",
            seconds=20,
        )
        job = ["srun", "--mpi=pmix", "-n", 2, program("fallible.c"), "loop", 1]
        hosts.run(job).assert_clean()
        assert hosts.inject("activate", job).finding["ranks"] == [0, 1]
        assert hosts.inject("activate", [job[0], "--export=NONE", *job[1:]]).finding["ranks"] == [0, 1]
    finally:
        for daemon in daemons:
            daemon.terminate()
            daemon.wait(timeout=30)
