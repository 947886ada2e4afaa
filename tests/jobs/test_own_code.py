"""Where the program's defects are placed, and whose they are."""
import json

import pytest

from harness import mpirun

SOURCES = {
    "outside/maker.c": """#include <mpi.h>
void mca_make(MPI_Comm *made)
{
    MPI_Comm_dup(MPI_COMM_SELF, made);
}
""",
    "project/solver.c": """#include <mpi.h>
void mca_make(MPI_Comm *made);
void opal_solve(void)
{
    MPI_Comm first, second, third;
    mca_make(&first);
    mca_make(&second);
    MPI_Comm_dup(MPI_COMM_SELF, &third);
}
""",
    "project/test.c": """#include <mpi.h>
void opal_solve(void);
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    opal_solve();
    return MPI_Finalize();
}
""",
}


@pytest.fixture
def job(user):
    """A test, its library, and somebody else's library. Their functions have Open MPI's prefixes."""
    for name, text in SOURCES.items():
        (user.folder / name).parent.mkdir(exist_ok=True)
        user.write(name, text)
    link = ["-L.", f"-Wl,-rpath,{user.folder}"]
    user.shell("mpicc", "-g", "-shared", "-fPIC", "outside/maker.c", "-o", "libmaker.so")
    user.shell("mpicc", "-g", "-shared", "-fPIC", "project/solver.c", *link, "-lmaker", "-o", "libsolver.so")
    user.shell("mpicc", "-g", "project/test.c", *link, "-lsolver", "-o", "test")
    return mpirun(1, "./test")


def places(result):
    return sorted((defect["file"].split("/")[-1], defect["line"]) for defect in result.defects)


def test_a_leak_is_at_the_innermost_line_of_the_code_under_test(user, job):
    result = user.run(job, "--source-root", "project", "--owner", "application")
    assert places(result) == [("solver.c", 6), ("solver.c", 7), ("solver.c", 8)], result
    assert [defect["line"] for defect in result.defects if "libmaker.so" in defect["title"]] == [6, 7]
    assert (
        places(user.report("commfault-out"))
        == places(user.report("commfault-out/report.json"))
        == places(result)
    )
    for stored in ["commfault-out", "commfault-out/report.json"]:
        assert places(user.report(stored, "--under-test", "libmaker")) == [("maker.c", 4), ("solver.c", 8)]
        assert places(user.report(stored, "--under-test", " nothing, project/t*.c")) == [("test.c", 6)]


def test_a_suppression_with_the_id_of_the_callers_defect_still_matches(user, job):
    at_caller = user.run(job, "--under-test", "test.c").defect["id"]
    user.write("known.yaml", json.dumps([{"reason": "known", "id": at_caller}]))
    assert user.run(job, "--suppressions", "known.yaml").status == 0


@pytest.mark.parametrize(
    "flags, outcome", [(["--owner", "mpi"], "set-aside"), (["--suppressions", "all.yaml"], "suppressed")]
)
def test_what_does_not_count_is_never_called_clean(user, job, flags, outcome):
    user.write("all.yaml", "- reason: known\n  kind: leak\n")
    result = user.commfault("sweep", "--sites", "comm_set", *flags, "--", *job)
    assert (result.status, result.scenarios["no fault"]["outcome"]) == (0, outcome)
    words = outcome.replace("-", " ")
    assert f"any call      {words}" in result.text, result
    for form in ["markdown", "sarif", "junit", "html"]:
        assert words in user.render(form, "commfault-out")
