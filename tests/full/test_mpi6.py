"""Ways of Open MPI 6, which has no package yet, brought into 5.0.7 by small edits."""
import pytest

from harness import marked_line
from open_mpis import SOURCE_5, Edit

# 5.0.7 has the nonblocking shrink, and lacks only its binding.
BINDING = (
    "int ompi_comm_ishrink_internal(MPI_Comm, MPI_Comm *, MPI_Request *); "
    "OMPI_DECLSPEC int PMPIX_Comm_ishrink(MPI_Comm old, MPI_Comm *made, MPI_Request *request) "
    "{ return ompi_comm_ishrink_internal(old, made, request); } "
    "OMPI_DECLSPEC int MPIX_Comm_ishrink(MPI_Comm, MPI_Comm *, MPI_Request *) "
    '__attribute__((alias("PMPIX_Comm_ishrink"))); '
)
AGREEMENT = "mca/coll/ftagree/coll_ftagree_earlyreturning.c"
EDITS = [
    Edit("communicator/ft/comm_ft.c", 432, r"^(?=int ompi_comm_ishrink_internal)", BINDING),
    Edit("mpi/c/irecv.c", 75, r"&ompi_request_empty", "MPI_REQUEST_NULL"),
    # Each agreement of 5.0.7 loses a reference. Without this fix, no program that shrinks is clean.
    Edit(AGREEMENT, 330, r"$", " agreement_info->ags = NULL;"),
    Edit(AGREEMENT, 368, r"$", " if (agreement_info->ags) OBJ_RELEASE(agreement_info->ags);"),
]


@pytest.fixture(scope="module")
def open_mpi(module_user):
    return SOURCE_5.variant(module_user.folder / "variant", EDITS)


@pytest.fixture
def run(user, program, open_mpi):
    def run(*words):
        return user.run(open_mpi.job(2, "--with-ft", "ulfm", program("mpi6.c"), *words), env=open_mpi.env)

    return run


@pytest.mark.parametrize("behaviour, amount", [("shrink_later", 0), ("shrink_later", 2), ("null_request", 0)])
def test_a_tidy_program_is_clean(run, behaviour, amount):
    run(behaviour, amount).assert_clean()


@pytest.mark.parametrize(
    "behaviour, call", [("shrink_later", "MPIX_Comm_ishrink"), ("null_request", "MPI_Isend")]
)
def test_a_forgotten_handle_is_the_programs(run, behaviour, call):
    result = run(behaviour, 1)
    assert (result.finding["owner"], result.finding["call"]) == ("application", call)
    assert result.defect["line"] == marked_line("mpi6.c", behaviour)


def test_an_audit_fails_the_steps_that_run_after_the_call(user, open_mpi):
    audit = open_mpi.audit(user, "--np", 2, "--calls", "MPIX_Comm_ishrink", "--sites", "comm_set,nextcid")
    assert audit.scenarios["MPIX_Comm_ishrink"]["outcome"] == "clean", audit
    for site in ["comm_set", "nextcid"]:
        assert audit.scenarios[f"MPIX_Comm_ishrink/{site}"]["outcome"] == "findings"
    assert all(defect["function"].startswith("ompi_comm_ishrink") for defect in audit.defects), audit


def test_a_defect_in_a_generated_binding_lies_in_its_template(user):
    """Open MPI 6 compiles a file that has the template's lines after a heading of its own."""
    body = (SOURCE_5.tree / "mpi/c/cart_create.c").read_text()
    folder = user.folder / "checkout/ompi/mpi/c"
    folder.mkdir(parents=True)
    (folder / "cart_create.c.in").write_text(body)
    (folder / "cart_create_ompi_generated.c").write_text("/* generated */\n" * 7 + body)
    edit = Edit("mpi/c/cart_create.c", 1, r"^", f'#line 8 "{folder}/cart_create_ompi_generated.c"\n')
    flags = ["--calls", "MPI_Cart_create:left-out", "--sites", "proc_resolve", "--source-root", "checkout"]
    defect = SOURCE_5.variant(user.folder / "variant", [edit]).audit(user, *flags).defect
    assert (defect["file"], defect["line"]) == ("ompi/mpi/c/cart_create.c.in", 96)
    assert "mca_topo_base_comm_select" in next(e["text"] for e in defect["excerpt"] if e["line"] == 96)
