"""The kinds of job that users bring."""
import pytest

from harness import PROGRAMS, marked_line, mpirun, needs_mpmd, summary


@pytest.mark.parametrize("binding", ["USE_HEADER", "USE_MODULE", "USE_F08"])
def test_fortran(user, program, binding):
    job = mpirun(2, program("bindings.F90", "-D" + binding))
    user.run(job).assert_clean()
    findings = user.run([*job, "forget"]).findings
    lines = {f["class"]: f["stack"][0]["line"] for f in findings if f["owner"] == "application"}
    assert sorted(lines) == ["communicator", "errhandler", "keyval"]
    # With the modules, gfortran 12 itself gives some calls the line of the program's heading.
    for name in lines if binding == "USE_HEADER" else ["communicator"]:
        assert lines[name] == marked_line("bindings.F90", name)


def test_exceptions_and_thread_exit_unwind_through_the_shim(user, program):
    job = mpirun(2, program("exceptions.cpp"))
    result = user.run(job)
    result.assert_clean()
    assert result.out.count("caught an MPI error") == result.out.count("truncated") == 2
    assert user.run([*job, "forget"]).finding["stack"][0]["function"] == "solver::forget()"
    finding = user.inject("activate:call=MPI_Comm_split", job).finding
    assert (summary([finding]), finding["owner"]) == (["leak:communicator"], "mpi")


def test_mpi4py(user):
    job = mpirun(2, "/usr/bin/python3", PROGRAMS / "script.py")
    result = user.run(job)
    result.assert_clean()
    assert result.out.count("total") == 2
    finding = user.run([*job, "forget"]).finding
    assert finding["call"] == "MPI_Comm_split" and finding["library"].startswith("MPI.cpython")


def test_threads_that_create_at_once(user, program):
    user.run(mpirun(2, program("threads.c"), "tidy", 2)).assert_clean()
    finding = user.run(mpirun(2, program("threads.c"), "forgetful_thread", 1)).finding
    assert finding["stack"][0]["line"] == marked_line("threads.c", "forgetful_thread")


def test_scripts_around_the_launcher_and_the_program(user, program):
    user.write("rank.sh", f"echo $(true) >/dev/null; '{program('forgetful.c')}' group")
    user.write("job.sh", "mpirun --mca btl self,vader -n 2 bash rank.sh")
    assert user.run(["bash", "job.sh"]).finding["ranks"] == [0, 1]
    assert len(list(user.folder.rglob("*.ledger"))) == 2


@needs_mpmd
def test_several_programs_in_one_launch(user, program):
    other = program("forgetful.c", "-O1")
    findings = user.run(
        mpirun(1, program("forgetful.c"), "info", ":", "-n", 2, other, "datatype")
    ).findings
    assert {f["class"]: f["ranks"] for f in findings} == {"info": [0], "datatype": [1, 2]}


@pytest.mark.parametrize("way", ["environment", "flag", "env_list", "after the shim"])
def test_beside_another_profiling_tool(user, program, way):
    tool = program("profiler.c", "-shared", "-fPIC")
    shim = user.shell("commfault", "--shim-path").stdout.strip()
    words = {
        "environment": [],
        "flag": ["-x", f"LD_PRELOAD={tool}"],
        "env_list": ["--mca", "mca_base_env_list", "A=b"],
        "after the shim": ["env", f"LD_PRELOAD={shim}:{tool}"],
    }[way]
    env = {"LD_PRELOAD": str(tool)} if way in ("environment", "env_list") else {}
    result = user.run(mpirun(1, *words, program("forgetful.c"), "communicator"), env=env)
    assert "profiler saw 2" in result.out
    assert result.finding["location"] == f"forgetful.c:{marked_line('forgetful.c', 'communicator')}"


def test_a_librarys_leak_names_the_library(user, program):
    env = {"LD_PRELOAD": str(program("profiler.c", "-shared", "-fPIC")), "PROFILER_FORGETS": "1"}
    finding = user.run(mpirun(1, program("correct.c"), "groups"), env=env).finding
    assert (finding["library"], finding["stack"][0]["line"]) == (
        "profiler",
        marked_line("profiler.c", "profiler"),
    )
    assert finding["location"].startswith("support.h:")


def test_nothing_happens_in_a_process_without_mpi(user):
    shim = user.shell("commfault", "--shim-path").stdout.strip()
    shell = user.shell(
        "bash", "-c", "echo $(ls) hello", env={"LD_PRELOAD": shim, "COMMFAULT_INJECT": "nonsense"}
    )
    assert (shell.stdout, shell.stderr, list(user.folder.iterdir())) == ("hello\n", "", [])
