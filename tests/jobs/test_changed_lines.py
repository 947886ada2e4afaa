"""--diff: which of the changed lines ran."""
import json

import pytest

from harness import mpirun

BEFORE = """#include <mpi.h>
#include <pthread.h>
#include <signal.h>
volatile int count;
static void *work(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, 0);
    return unused;
}
static void on_trap(int number) { count += 100; }
int solve(void)
{
    MPI_Comm copy;
    pthread_t worker;
    signal(SIGTRAP, on_trap);
    raise(SIGTRAP);
    pthread_create(&worker, 0, work, 0);
    pthread_join(worker, 0);
    if (MPI_Comm_dup(MPI_COMM_WORLD, &copy)) {
        count = 7;
        count = 8;
        return count < 100;
    }
    MPI_Comm_free(&copy);
    return count < 100;
}
"""
AFTER = (
    BEFORE.replace("    return unused;", "    /* no code */\n    count++;\n    return unused;")
    .replace("        count = 7;\n        count = 8;\n", "")
    .replace("    MPI_Comm_free(", "    if (count < 0)\n        count = -count;\n    MPI_Comm_free(")
)
MAIN = """#include <mpi.h>
int solve(void);
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int status = solve();
    return MPI_Finalize() + status;
}
"""


@pytest.fixture
def job(user):
    """The change is in a shared library, whose thread blocks every signal."""
    for folder, text in [("a", BEFORE), ("b", AFTER), (".", AFTER)]:
        (user.folder / folder / "src").mkdir(parents=True)
        user.write(f"{folder}/src/solve.c", text)
    user.write("change.diff", user.shell("diff", "-u", "a/src/solve.c", "b/src/solve.c").stdout)
    user.shell("rm", "-r", "a", "b")
    user.write("main.c", MAIN)
    user.shell("mpicc", "-g", "-pthread", "-shared", "-fPIC", "src/solve.c", "-o", "libsolve.so")
    user.shell("mpicc", "main.c", user.folder / "libsolve.so", "-o", "app")
    return mpirun(2, "./app")


def ran(result):
    return {line["text"]: line["ran"] for line in result.report["changed_lines"]}


def test_the_report_lists_the_changed_lines_that_never_ran(user, job):
    result = user.run(job, "--diff", "change.diff")
    result.assert_clean()
    deletion = "return count < 100;"
    assert ran(result) == {
        "count++;": True,
        deletion: False,
        "if (count < 0)": True,
        "count = -count;": False,
    }
    assert (
        "2 of 4 changed lines ran" in result.out and "src/solve.c:27  count = -count;" in result.out
    ), result
    for form in ["markdown", "sarif", "html"]:
        assert all(
            words in user.render(form, "commfault-out") for words in ["2 of 4 changed", "count = -count;"]
        )
    for way in ["--fork", "--no-fork"]:
        swept = user.commfault("sweep", way, "--sites", "comm_set", "--diff", "change.diff", "--", *job)
        assert ran(swept) == {**ran(result), deletion: True}


def test_a_diff_as_an_editor_saves_it_is_the_same(user, job):
    text = (user.folder / "change.diff").read_text()
    user.write("saved.diff", "\ufeff" + text.replace("\n", "\r\n"))
    assert ran(user.run(job, "--diff", "saved.diff")) == ran(user.run(job, "--diff", "change.diff"))
    for bad, line in [
        (text.replace("@@ -", "@@ -x", 1), 3),
        (text.replace("@@ -", "@@ -0,4 +1,4 @@ ", 1), 3),
        ("\n".join(text.splitlines()[:5]), 5),
        ("hello", 1),
    ]:
        refused = user.run(job, "--diff", user.write("bad.diff", bad).name)
        assert refused.status == 2 and f"bad.diff:{line}: " in refused.err


def test_a_file_without_debug_information_is_said_to_be_unseen(user, job):
    user.shell("strip", "--strip-debug", "libsolve.so")
    result = user.run(job, "--diff", "change.diff")
    assert result.report["changed_lines"] == [] and "src/solve.c" in json.dumps(result.report["limits"])
    assert "says nothing about the change" in result.out
