"""One installed commfault on every Open MPI, and a refusal for what is none."""
import re
import shutil

import pytest

from harness import PROGRAMS, STEP_SITES, check_known_results, counted_only, known_results, marked_line
from harness import LOST_AND_HANDED_OUT, summary, verdicts
from open_mpis import SOURCE_4, Edit, conda
from symbol_checks import LINKED, NOT_LINKED, check_symbols

VERSIONS = ["3.1.4", "4.0.5", "4.1.6", "5.0.11"]


@pytest.mark.parametrize("version", VERSIONS)
def test_programs(user, program, version):
    open_mpi = conda(version)

    def run(*words):
        result = user.run(open_mpi.job(2, *words), env=open_mpi.env)
        assert result.report["mpi"]["version"] == version
        return result

    run(program("correct.c"), "everything" if version >= "5" else "everything_before_5").assert_clean()
    run(program("threads.c"), "tidy", 1).assert_clean()
    for behaviour in ["datatype_twice", "freed_receive", "matched_message", "after_finalize"]:
        run(program("handles.c"), behaviour, 0).assert_clean()
        assert run(program("handles.c"), behaviour, 1).defect["line"] == marked_line(
            "handles.c", behaviour
        )
    for behaviour in ["cart", "window", "request"]:
        assert run(program("forgetful.c"), behaviour).finding["stack"][0]["line"] == marked_line(
            "forgetful.c", behaviour
        )


@pytest.mark.parametrize("version", VERSIONS)
def test_doctor_and_a_short_audit(user, version):
    open_mpi = conda(version)
    doctor = user.commfault("doctor", "--mpirun", open_mpi.mpirun, env=open_mpi.env)
    assert doctor.status == 0 and f"Open MPI {version} is supported" in doctor.out
    assert re.search(
        r"fill_rest +no: unreachable" if version >= "5" else r"fill_rest +works", doctor.out
    )
    audit = open_mpi.audit(user, "--np", 2, "--calls", "MPI_Comm_create", "--sites", "activate,comm_set")
    assert summary(audit.findings_of("MPI_Comm_create/activate")) == LOST_AND_HANDED_OUT
    assert audit.scenarios["MPI_Comm_create/comm_set"]["outcome"] == "clean"


def test_forked_and_launched_scenarios_agree_on_5(user):
    calls = "MPI_Comm_idup,MPI_Comm_create:left-out,MPI_Cart_sub,MPI_Intercomm_merge,MPI_File_open"
    flags = ["--np", 3, "--calls", calls + ",MPI_Win_allocate_shared", "--sites", STEP_SITES]
    forked, launched = [conda("5.0.11").audit(user, *flags, way) for way in ("--fork", "--no-fork")]
    assert verdicts(forked) == verdicts(launched) and forked.findings
    assert sum(s.get("forked", False) for s in forked.scenarios.values()) > 25


@pytest.mark.parametrize("version", VERSIONS)
def test_no_forked_rank_gets_a_large_message_from_a_parent(user, program, version):
    open_mpi = conda(version)
    job = open_mpi.job(2, program("forkable.c"), "transfers", 4)
    result = user.commfault("sweep", "--sites", "comm_set", "--fork", "--", *job, env=open_mpi.env)
    assert result.status == 0, result
    ways = {"5.0.11": "Forked: 1 scenario.", "4.1.6": "from the wrong process: 1."}
    assert ways.get(version, "need the launcher: 1.") in result.text


def test_every_known_result_of_5(user):
    rows = known_results("5.0.11")
    audit = conda("5.0.11").audit(
        user,
        "--np",
        2,
        "--calls",
        ",".join({row[0] for row in rows}),
        "--sites",
        "nextcid,fill_rest,activate,coll_select",
    )
    check_known_results(audit, rows)
    assert summary(audit.findings_of("MPI_Intercomm_create")) == ["heap-leak", "leak:group"]
    (on_success,) = counted_only(audit.findings_of("MPI_Intercomm_create"))
    assert on_success["owner"] == "mpi" and audit.status == 1
    assert counted_only(audit.findings_of("MPI_Comm_dup/coll_select"))[0]["objects"] == ["MPI_COMM_NULL"]


def test_a_release_in_a_later_callback_is_not_blamed_on_the_wait(user):
    audit = conda("5.0.11").audit(user, "--calls", "MPI_Intercomm_create", "--sites", "collective")
    (defect,) = [defect for defect in audit.defects if defect["kind"] == "over-release"]
    assert defect["function"] == "ompi_comm_idup_with_info_activate", audit


def test_what_mpi_4_adds(user):
    audit = conda("5.0.11").audit(
        user,
        "--np",
        2,
        "--sites",
        "comm_set",
        "--calls",
        "*_from_group*,*idup_with_info,*spawn,*connect",
    )
    for call in [
        "Comm_create_from_group",
        "Intercomm_create_from_groups",
        "Comm_idup_with_info",
        "Comm_spawn",
        "Comm_connect",
    ]:
        # The name of the PML is lost when its choice is checked, and so is the list of the remote procs.
        lost = ["heap-leak"] * 2 if call == "Intercomm_create_from_groups" else []
        assert summary(audit.findings_of(f"MPI_{call}")) == lost
        assert audit.scenarios[f"MPI_{call}"]["outcome"] == ("findings" if lost else "clean")
        assert audit.scenarios[f"MPI_{call}/comm_set"]["outcome"] in ("clean", "findings")


def test_sessions_without_mpi_init(user, program):
    open_mpi = conda("5.0.11")
    job = open_mpi.job(2, program("sessions.c", "-Wl,--no-as-needed"))
    user.run(job, env=open_mpi.env).assert_clean()
    finding = user.run([*job, "forget"], env=open_mpi.env).finding
    assert (summary([finding]), finding["count"]) == (["leak:group"], 2)
    assert finding["stack"][0]["line"] == marked_line("sessions.c", "sessions")
    # Open MPI 5 never releases a session's error handler, which shows while MPI stays up.
    finding = user.run([*job, "overlap"], env=open_mpi.env).finding
    assert (summary([finding]), finding["call"]) == (
        ["ref-leak:errhandler"],
        "MPI_Session_finalize",
    )


@pytest.mark.parametrize("leaks_more", [0, 1])
@pytest.mark.parametrize("version, lost", [("5.0.5", [("datatype", "MPI_Psend_init", 20)]), ("5.0.11", [])])
def test_a_cache_or_another_leak_does_not_hide_lost_datatypes(user, program, version, lost, leaks_more):
    open_mpi = conda(version)
    job = open_mpi.job(2, program("mpi4.c", "-Wl,--no-as-needed"), "partitions_of_new_types", leaks_more)
    result = user.run(job, env=open_mpi.env)
    found = sorted((finding["class"], finding["call"], finding["count"]) for finding in result.findings)
    assert found == [("communicator", "MPI_Comm_dup", 2)] * leaks_more + lost, result


def test_partitioned_communication_and_agreement(user, program):
    open_mpi = conda("5.0.11")

    def found(*words):
        result = user.run(
            open_mpi.job(2, program("mpi4.c", "-Wl,--no-as-needed"), *words), env=open_mpi.env
        )
        return sorted((*summary([finding]), finding["call"]) for finding in result.findings)

    assert found("partitioned", 0) == []
    assert found("partitioned", 1) == [
        ("leak:request", "MPI_Precv_init"),
        ("leak:request", "MPI_Psend_init"),
    ]
    lost_by_open_mpi = ("ref-leak:group", "MPIX_Comm_iagree")
    assert found("agreement", 0) == [lost_by_open_mpi]
    assert found("agreement", 1) == [("leak:request", "MPIX_Comm_iagree"), lost_by_open_mpi]


def test_a_leak_on_both_paths_is_listed_for_both(user):
    audit = conda("5.0.11").audit(
        user, "--np", 2, "--calls", "MPI_Graph_create", "--sites", "activate,free"
    )
    (finding,) = audit.findings_of("MPI_Graph_create")
    assert finding in audit.findings_of("MPI_Graph_create/activate")


def test_the_users_own_preload_stays_on_5(user, program):
    open_mpi = conda("5.0.11")
    tool = program("profiler.c", "-shared", "-fPIC")
    job = open_mpi.job(1, "-x", f"LD_PRELOAD={tool}", program("forgetful.c"), "communicator")
    result = user.run(job, env=open_mpi.env)
    assert "profiler saw 2" in result.out and result.finding["class"] == "communicator"


def test_the_default_audit(session_user, default_audit):
    audit = default_audit
    of_allocations = [defect for defect in audit.defects if defect["sites"] == ["alloc"]]
    of_objects = [d for d in audit.defects if d["kind"] != "heap-leak" and d not in of_allocations]
    assert audit.status == 1 and len(of_objects) <= 70 and len(of_allocations) <= 30, audit
    assert len([s for s in audit.scenarios.values() if not s["site"] and s["outcome"] == "clean"]) > 120
    assert len((session_user.folder / "4.1.4/report.md").read_text()) <= 65536


def test_a_library_of_another_name(user):
    stock = SOURCE_4.stock
    renamed = shutil.copy(stock.prefix / "lib/libmpi.so.40", user.folder / "librenamed.so.7")
    result = user.inject(
        "activate", stock.job(2, next(user.prefix.rglob("workload")), renamed, "MPI_Comm_dup")
    )
    assert result.finding["stack"][0]["module"] == str(renamed) and result.finding["owner"] == "mpi"


def test_mpich_is_refused_and_unharmed(user):
    user.shell("mpicc.mpich", PROGRAMS / "correct.c", "-o", "app")
    result = user.run(["mpirun.mpich", "-n", 1, "./app", "groups"], env={"UCX_TLS": "self,sm"})
    assert result.status == 3 and "not Open MPI" in result.out and result.out.startswith("done")
    for command in ["doctor", "audit"]:
        assert user.commfault(command, "--mpirun", "mpirun.mpich").status == 3


def test_a_static_link_is_refused(user):
    user.shell("mpicc.mpich", "-static-mpi", PROGRAMS / "correct.c", "-o", "app")
    result = user.run(["mpirun.mpich", "-n", 1, "./app", "groups"], env={"UCX_TLS": "self,sm"})
    assert result.status == 3 and "linked statically" in result.out and result.out.startswith("done")


def test_an_unknown_layout_is_refused(user, program):
    variant = SOURCE_4.variant(
        user.folder / "variant",
        [
            Edit(
                "communicator/comm_init.c",
                218,
                r"&ompi_mpi_errors_are_fatal",
                "&ompi_mpi_errors_return",
            )
        ],
    )
    result = user.run(variant.job(1, program("correct.c"), "groups"))
    assert result.status == 3 and "unknown layout" in result.out and result.out.startswith("done")


def test_a_lost_reference_to_the_parents_topology_is_blamed_on_the_creation_without_rules_too(user):
    audit = conda("5.0.11").audit(user, "--calls", "MPI_Dist_graph_create_adjacent:cart", "--sites", "free")
    assert (audit.finding["class"], audit.finding["call"]) == ("topology", "MPI_Dist_graph_create_adjacent")
    user.environment.pop("OMPI_MCA_oob_tcp_if_include")
    assert user.replay(audit.finding).finding["id"] == audit.finding["id"]


@pytest.mark.parametrize("linking", [LINKED, NOT_LINKED])
@pytest.mark.parametrize("version", ["3.1.4", "5.0.11"])
def test_a_job_sees_the_symbols_of_its_library(user, program, version, linking):
    mpi = conda(version)
    built = program("symbols.c", linking)
    seen = check_symbols(user, lambda *words: mpi.job(1, *words), built, "libmpi.so.40", "global", mpi.env)
    assert ("library MPI_Session_init\n" in seen) == (version == "5.0.11")
