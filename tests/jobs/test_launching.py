"""The job runs as it would without commfault: its command, environment, terminal and helpers."""
import os
import pathlib
import signal
import subprocess

import pytest

from harness import IS_5, mpirun, processes_in, wait_until


def test_work_in_the_background_is_finished(user, program):
    script = f"(sleep 1; echo complete >log) & mpirun -n 1 {program('correct.c')} groups"
    result = user.run(["sh", "-c", script])
    result.assert_clean()
    assert (user.folder / "log").read_text() == "complete\n" and "outlived" not in result.err


def test_a_campaign_says_when_it_ends_what_a_job_left_running(user, program):
    script = f"sleep 100 & mpirun -n 1 {program('correct.c')} groups"
    result = user.commfault("sweep", "--sites", "fill_rest", "--", "sh", "-c", script)
    assert "ending 1 of the job's processes" in result.err and not processes_in(user.folder)


def test_the_job_has_the_terminal(user, program):
    script = f"echo reached >/dev/tty && mpirun -n 1 {program('correct.c')} groups"
    user.write("job.sh", script)
    shown = user.shell(
        "script", "--quiet", "--return", "--command", "commfault run -- sh job.sh", "/dev/null"
    )
    assert shown.returncode == 0 and "reached" in shown.stdout


def states(user):
    return {
        pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        for pid in processes_in(user.folder)
    }


def test_ctrl_z_stops_the_ranks_too(user, program):
    job = mpirun(2, program("unhurried.c"), "communicates", 2)
    run = user.start("commfault", "run", "--timeout", 60, "--", *job, stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: len(list(user.folder.rglob("*.ledger"))) == 2)
        run.send_signal(signal.SIGTSTP)
        wait_until(lambda: states(user) == {"T"}, seconds=20)
    finally:
        os.kill(run.pid, signal.SIGCONT)
    assert run.wait(timeout=60) == 0


def test_the_programs_arguments_stay_as_they_are(user, program):
    user.write("rank.sh", f'echo "$@"; exec {program("correct.c")} groups')
    result = user.run(mpirun(1, "sh", "rank.sh", "LD_PRELOAD=foo", "mca_base_env_list", "a;b"))
    result.assert_clean()
    assert result.out.startswith("LD_PRELOAD=foo mca_base_env_list a;b\n")


@pytest.mark.parametrize(
    "way", ["tune", "env_list", "delimiter", "parameter file", "app", "env", "env before", "agent"]
)
def test_the_users_own_preload_stays(user, program, way):
    setting = f"LD_PRELOAD={program('profiler.c', '-shared', '-fPIC')}"
    app = [program("forgetful.c"), "communicator"]
    user.write("tune", f"-x {setting}\n")
    user.write("parameters", f"mca_base_env_list = {setting}\n")
    user.write("app", f"-n 1 -x {setting} {app[0]} {app[1]}\n")
    user.write("agent", f'#!/bin/sh\n{setting}:$LD_PRELOAD exec "$@"\n').chmod(0o755)
    agent = "PRTE_MCA_odls_base_exec_agent" if IS_5 else "OMPI_MCA_orte_fork_agent"
    job, env = {
        "tune": (mpirun(1, "--tune", "tune", *app), {}),
        "env_list": (mpirun(1, "--mca", "mca_base_env_list", setting, *app), {}),
        "delimiter": (
            mpirun(
                1,
                "--mca",
                "mca_base_env_list_delimiter",
                ",",
                "--mca",
                "mca_base_env_list",
                f"A=b,{setting}",
                *app,
            ),
            {},
        ),
        "parameter file": (
            mpirun(1, *app),
            {"OMPI_MCA_mca_base_param_files": str(user.folder / "parameters")},
        ),
        "app": (["mpirun", "--app", "app"], {}),
        "env": (mpirun(1, "env", setting, *app), {}),
        "env before": (["env", setting, *mpirun(1, *app)], {}),
        "agent": (mpirun(1, *app), {agent: str(user.folder / "agent")}),
    }[way]
    if IS_5 and "profiler saw" not in user.shell(*job, env=env).stdout:
        pytest.skip("this launcher ignores that way")
    result = user.run(job, env=env)
    assert "profiler saw 2" in result.out and result.finding["class"] == "communicator"


def test_a_program_is_found_where_the_launcher_would_find_it(user, program):
    app = program("correct.c")
    user.run(mpirun(1, "--path", app.parent, app.name, "groups")).assert_clean()
    user.run(mpirun(1, "--wdir", app.parent, app.name, "groups")).assert_clean()
