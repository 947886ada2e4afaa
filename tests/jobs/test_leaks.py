import pytest

from harness import CORRECT, marked_line, mpirun, other_stack, summary, wait_until


@pytest.mark.parametrize("ranks", [1, 2, 4, 8])
def test_a_correct_program_is_clean(user, program, ranks):
    result = user.run(mpirun(ranks, program("correct.c"), CORRECT))
    result.assert_clean()
    assert result.out.startswith("done\n")


def test_it_stays_clean_when_every_count_is_checked_after_every_call(user, program):
    result = user.inject(
        "activate:nth=9999", mpirun(4, program("correct.c"), CORRECT)
    )
    assert (result.findings, result.scenario["outcome"]) == ([], "not-reached")


def test_romios_own_handles_are_not_the_programs(user, program):
    romio = {"OMPI_MCA_io": "^ompio"}
    user.run(mpirun(2, program("correct.c"), "files"), env=romio).assert_clean()
    forgotten = user.run(mpirun(2, program("forgetful.c"), "file"), env=romio)
    assert summary(forgotten.findings) == ["leak:file"]


@pytest.mark.parametrize(
    "behaviour, expected, call, holds",
    [
        ("communicator", "leak:communicator", "MPI_Comm_dup", {"group"}),
        ("cart", "leak:communicator", "MPI_Cart_create", {"group", "proc", "topology"}),
        ("group", "leak:group", "MPI_Group_incl", {"proc"}),
        ("group_handle", "ref-leak:group", "MPI_Comm_group", set()),
        ("window", "leak:window", "MPI_Win_allocate", {"group", "communicator"}),
        ("file", "leak:file", "MPI_File_open", {"group", "communicator"}),
        ("info", "leak:info", "MPI_Info_create", set()),
        ("datatype", "leak:datatype", "MPI_Type_contiguous", set()),
        ("operation", "leak:operation", "MPI_Op_create", set()),
        ("keyval", "leak:keyval", "MPI_Comm_create_keyval", set()),
        ("errhandler", "leak:errhandler", "MPI_Comm_create_errhandler", set()),
        ("request", "leak:request", "MPI_Send_init", set()),
        ("overwritten_request", "leak:request", "MPI_Isend", set()),
        ("request_before_a_copy", "leak:request", "MPI_Isend", set()),
    ],
)
def test_exactly_what_was_forgotten_with_its_line(user, program, behaviour, expected, call, holds):
    result = user.run(mpirun(2, program("forgetful.c"), behaviour))
    finding = result.finding
    assert (result.status, summary([finding]), finding["call"]) == (1, [expected], call)
    assert (finding["owner"], finding["count"], finding["ranks"]) == ("application", 2, [0, 1])
    assert finding["stack"][0]["line"] == marked_line("forgetful.c", behaviour)
    assert {held["class"] for held in finding["holds"]} == holds


@pytest.mark.parametrize("forgotten", [0, 1, 2])
def test_of_sends_with_one_handle_the_forgotten_one_is_named(user, program, forgotten):
    finding = user.run(mpirun(1, program("forgetful.c"), "shared_request", forgotten)).finding
    assert (summary([finding]), finding["count"]) == (["leak:request"], 1)
    assert finding["stack"][0]["line"] == marked_line("forgetful.c", f"send_{forgotten}")


def test_every_one_of_many_forgotten_requests_counts(user, program):
    finding = user.run(mpirun(1, program("forgetful.c"), "many_requests", 1000)).finding
    assert (summary([finding]), finding["count"]) == (["leak:request"], 1000)


def test_two_leaks_in_one_function_are_two_findings(user, program):
    findings = user.run(mpirun(1, program("forgetful.c"), "two_lines")).findings
    assert [f["stack"][0]["line"] for f in findings] == [
        marked_line("forgetful.c", "two_lines"),
        marked_line("forgetful.c", "second_line"),
    ]
    assert findings[0]["id"] != findings[1]["id"]


def test_a_second_free_has_the_stacks_of_birth_death_and_misuse(user, program):
    finding = user.run(mpirun(1, program("forgetful.c"), "double_free")).finding

    def own_line(stack):
        return next(frame["line"] for frame in stack if frame["origin"] == "program")

    assert (summary([finding]), finding["owner"]) == (["use-after-free:group"], "application")
    assert own_line(other_stack(finding, "made at")) == marked_line("forgetful.c", "born")
    assert own_line(other_stack(finding, "destroyed at")) == marked_line("forgetful.c", "died")
    assert own_line(finding["stack"]) == marked_line("forgetful.c", "double_free")


def test_a_deficit_has_its_counts_holders_and_call(user, program):
    finding = user.run(mpirun(2, program("forgetful.c"), "freed_twice_while_held")).cause
    assert (summary([finding]), finding["call"]) == (["over-release:group"], "MPI_Group_free")
    assert (finding["expected"], finding["actual"]) == (4, 3)
    assert finding["holders"] == [{"class": "communicator", "count": 4}]
    assert finding["stack"][0]["line"] == marked_line("forgetful.c", "freed_twice_while_held")


def test_a_leak_that_grows_ranks_above_a_larger_one_that_does_not(user, program):
    findings = user.run(mpirun(1, program("forgetful.c"), "growing", 30)).findings
    assert [(f["call"], f["count"], f.get("growing")) for f in findings] == [
        ("MPI_Comm_split", 30, True),
        ("MPI_Comm_dup", 60, None),
    ]


def test_a_running_or_killed_job_shows_its_live_objects(user, program):
    job = user.start(*user.preloaded("out", 2, program("forgetful.c"), "growing_then_stuck", 30))
    try:
        wait_until((user.folder / "stuck").exists)
        running = user.report("out")
    finally:
        job.terminate()
        job.wait(timeout=30)
    for result in [running, user.report("out")]:
        assert (result.status, result.findings, result.scenario["outcome"]) == (3, [], "error")
        assert [(site["count"], site.get("growing")) for site in result.report["live"]] == [
            (60, True),
            (120, None),
        ]
    assert (
        f"growing: 60 communicators from MPI_Comm_split at growing (forgetful.c:"
        f"{marked_line('forgetful.c', 'growing')})" in user.render("text", "out")
    )


def test_one_warning_names_the_leading_site_before_context_ids_run_out(user, program):
    result = user.run(mpirun(1, program("forgetful.c"), "growing", 34000))
    (warning,) = [line for line in result.err.splitlines() if "context ids" in line]
    assert (
        "32767 live" in warning and "at 65535" in warning and "MPI_Comm_split in growing" in warning
    )
    assert "context ids" not in user.run(mpirun(1, program("forgetful.c"), "growing", 100)).err
