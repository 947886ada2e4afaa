"""Dead handles, and objects that stay although the program frees them."""
import pytest

from harness import IS_5, marked_line, mpirun, other_stack, summary


@pytest.fixture
def run(user, program):
    return lambda *words, flags=(), **options: user.run(
        mpirun(2, program("handles.c"), *words), *flags, **options
    )


def line(mark):
    return marked_line("handles.c", mark)


MISTAKES = {
    "rank_of": ("use-after-free:communicator", "MPI_Comm_rank"),
    "broadcast": ("use-after-free:communicator", "MPI_Bcast"),
    "datatype_twice": ("use-after-free:datatype", "MPI_Type_free"),
    "datatype_part": ("use-after-free:datatype", "MPI_Type_size"),
    "group_handle": ("use-after-free:group", "MPI_Group_size"),
    "info": ("use-after-free:info", "MPI_Info_get_nkeys"),
    "after_finalize": ("use-after-free:group", "MPI_Group_free"),
    "memory": ("leak:memory", "MPI_Alloc_mem"),
    "freed_receive": ("leak:communicator", "MPI_Comm_dup"),
    "matched_message": ("leak:message", "MPI_Mprobe"),
}


@pytest.mark.parametrize("behaviour", MISTAKES)
def test_the_mistake_is_named_at_its_line(run, behaviour):
    result = run(behaviour, 1)
    assert (*summary([result.cause]), result.cause["call"]) == MISTAKES[behaviour]
    assert (result.status, result.defect["owner"], result.defect["line"]) == (
        1,
        "application",
        line(behaviour),
    )


@pytest.mark.parametrize("behaviour", [*MISTAKES, "allowed_after_free", "overwritten_group"])
def test_its_correct_twin_is_clean(run, behaviour):
    result = run(behaviour, 0)
    result.assert_clean()
    assert result.report["warnings"] == []


def test_a_use_after_free_has_birth_death_and_use(run):
    finding = run("rank_of", 1).finding
    for label, mark in [("made at", "communicator_made"), ("destroyed at", "communicator_freed")]:
        assert line(mark) in [frame["line"] for frame in other_stack(finding, label)]


def test_a_late_free_is_named_as_that(run):
    assert run("after_finalize", 1).defect["title"].endswith("to MPI_Group_free after MPI_Finalize")


@pytest.mark.parametrize(
    "behaviour, holder", [("freed_receive", "request"), ("matched_message", "message")]
)
def test_a_communicator_that_is_kept_alive_names_its_holder(run, behaviour, holder):
    (finding,) = [
        finding for finding in run(behaviour, 1).findings if finding["class"] == "communicator"
    ]
    assert (finding["count"], finding["holders"]) == (40, [{"class": holder, "count": 1}])
    assert other_stack(finding, f"kept alive by the {holder} made at")[0]["line"] == line(behaviour)


def test_what_piles_up_until_finalize_is_a_warning(run, user):
    assert run("kept_until_finalize", 4).report["warnings"] == []
    result = run("kept_until_finalize", 100)
    result.assert_clean()
    (warning,) = result.report["warnings"]
    assert (warning["most_per_rank"], warning["stack"][0]["line"]) == (100, line("kept_until_finalize"))
    for form in ["text", "markdown", "html"]:
        assert "pile up until" in user.render(form, "commfault-out")
    user.write("accepted.yaml", f"suppressions: [{{reason: by design, id: '{warning['id']}'}}]")
    for flags, status in [
        ([], 1),
        (["--baseline", "commfault-out"], 0),
        (["--suppressions", "accepted.yaml"], 0),
    ]:
        assert user.report("commfault-out", "--fail-on-warnings", *flags).status == status


def test_a_limit_shows_in_the_report(run, user):
    assert "limits" not in run("many_groups", 100, flags=["--inject", "comm_set"]).report
    run("many_groups", 5000, flags=["--inject", "comm_set"]).assert_clean()
    for form in ["text", "markdown", "html"]:
        assert "more than 4,096 objects" in user.render(form, "commfault-out")


def test_a_lack_of_descriptors_is_not_called_a_full_disk(run):
    if not IS_5:  # Open MPI 5 makes so many objects that the ledger has to grow even so
        run("without_descriptors", 0).assert_clean()
    run("many_groups", 5000).assert_clean()
    result = run("without_descriptors", 5000)
    assert result.status == 3 and "Too many open files" in result.scenario["note"]


def test_a_crash_in_the_shim_is_not_blamed_on_open_mpi(run):
    result = run("overwritten_group", 1)
    assert (result.status, result.findings) == (3, []) and "inside commfault's shim" in result.scenario[
        "note"
    ]
