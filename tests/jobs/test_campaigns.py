import json

import pytest

from harness import ROOT, summary

LAUNCH = "command: touch launched\n"


def test_rules_a_matrix_rank_counts_and_the_environment(user, program):
    user.write(
        "campaign.yaml",
        f"""
command: [mpirun, -n, "{{np}}", sh, -c, 'exec {program("fallible.c")} $BEHAVIOUR']
np: [1, 2]
env: {{BEHAVIOUR: fatal_split, OMPI_MCA_btl: "self,vader"}}
timeout: 60
rules:
  - activate:call=MPI_Comm_split
  - {{site: comm_set, nth: 1}}
matrix:
  site: [nextcid, fill_rest]
  call: MPI_Comm_split
""",
    )
    result = user.commfault("campaign", "campaign.yaml", env={"SECRET_TOKEN": "hunter2"})
    outcomes = {
        "no fault": "clean",
        "activate:call=MPI_Comm_split": "findings",
        "comm_set:nth=1": "clean",
        "nextcid:call=MPI_Comm_split": "findings",
        "fill_rest:call=MPI_Comm_split": "not-reached",
    }
    assert {name: s["outcome"] for name, s in result.scenarios.items()} == {
        f"{name}/np={ranks}": outcome for name, outcome in outcomes.items() for ranks in (1, 2)
    }
    assert (result.status, summary(result.findings)) == (1, ["leak:communicator"])
    assert user.replay(result.finding).finding["id"] == result.finding["id"]
    assert "hunter2" not in json.dumps(result.report)


def test_the_shipped_example_runs(user, program):
    (user.folder / "app").symlink_to(program("fallible.c"))
    example = next(user.prefix.rglob("example.yaml")).read_text()
    user.write("campaign.yaml", example.replace("./app", "./app loop 3"))
    result = user.commfault("campaign", "campaign.yaml", "--np", 1)
    assert result.status == 1, result


def test_a_file_can_say_what_the_flags_can_and_flags_win(user):
    user.write(
        "audit.yaml",
        "mode: audit\nnp: 1\ncalls: ['MPI_Comm_create:self']\nsites: [free]\n"
        "jobs: 2\noutput: there\nhistory: yes\n",
    )
    user.commfault("campaign", "audit.yaml", "--sites", "nextcid")
    assert "history" in user.report("there").cause


@pytest.mark.parametrize(
    "text, line, message",
    [
        (LAUNCH + "timout: 5\nrules: [free]", 2, "did you mean 'timeout'"),
        (LAUNCH + "rules:\n  - free\n  - nextcdi", 4, "did you mean 'nextcid'"),
        (LAUNCH + "rules:\n  - free:cal=MPI_Comm_free", 3, "did you mean 'call'"),
        (
            LAUNCH + "matrix:\n  site: free\n  call:\n    - MPI_Comm_dup\n    - MPI_Comm_splt",
            6,
            "'MPI_Comm_split'",
        ),
        (LAUNCH + "matrix:\n  sites: [free]", 3, "did you mean 'site'"),
        (LAUNCH + "rules: [free]\ntimeout: soon", 3, "number of seconds"),
        (LAUNCH + "rules: [free]\nrules: [activate]", 3, "given twice"),
        (LAUNCH + "mode:", 2, "use one of: run, sweep, audit, rules"),
        (LAUNCH + "rules: [everything]", 2, "use one of: nextcid, fill_rest,"),
        (LAUNCH + "mode: swep", 2, "did you mean 'sweep'"),
        (LAUNCH + "rules: [free]\nnp: [2, 4]", 3, "{np}"),
        (LAUNCH + "rules:\n\t- free", 3, "tabs"),
        (LAUNCH + "rules: [free]\nformat: 2", 3, "format 1"),
        (LAUNCH + "rules: [free]\n---\nrules: [free]", 4, "second document"),
        (LAUNCH, 1, "nothing to fail"),
        ("", 1, "'command' is missing"),
        (LAUNCH + "rules: " + "[" * 100000, 2, "nested more than"),
        (LAUNCH + "rules: [&a free" + ", *a" * 2000 + "]", 2, "aliases"),
        (
            LAUNCH
            + "matrix: {site: free, nth: &n "
            + str(list(range(1, 99)))
            + ", seed: *n, times: *n}",
            2,
            "combinations",
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_has_its_line_and_nothing_is_launched(user, text, line, message):
    user.write("bad.yaml", text)
    result = user.commfault("campaign", "bad.yaml")
    assert (
        result.status == 2 and f"bad.yaml:{line}: " in result.err and message in result.err
    ), result
    assert [path.name for path in user.folder.iterdir()] == ["bad.yaml"]


def test_an_endless_file_is_refused(user):
    result = user.commfault("campaign", "/dev/zero")
    assert result.status == 2 and "limit of 1 MiB" in result.err


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("rules:", "Rules :")
        .replace("activate:call", "Activate:CALL ")
        .replace("\n", "  \n")
        .encode(),
    ],
    ids=["windows", "utf-16", "case and spaces"],
)
def test_files_as_people_save_them(user, program, save):
    user.write(
        "saved.yaml",
        save(
            f"command: mpirun -n 1 {program('fallible.c')} fatal_split\n"
            "rules:\n  - activate:call=mpi_comm_split\n"
        ),
    )
    assert summary(user.commfault("campaign", "saved.yaml").findings) == ["leak:communicator"]


def test_the_docs_list_every_site_and_flag(user):
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    manual = next(user.prefix.rglob("commfault.1")).read_text().replace("\\-", "-")
    sites = [line.split()[0] for line in user.commfault("sites").out.splitlines()[1:]]
    flags = {
        word.split("=")[0].rstrip(",")
        for command in ["run", "sweep", "audit", "report"]
        for word in user.commfault(command, "--help").out.split()
        if word.startswith("--")
    }
    assert len(sites) == 18 and len(flags) > 15
    assert [
        name for name in [*sites, *flags - {"--help"}] if name not in docs or name not in manual
    ] == []
