"""Lost blocks, bad error returns and failed retries: each is planted, and quiet on a build without it."""
import pytest

from harness import PROGRAMS
from open_mpis import DENSE_GROUPS, SOURCE_4, SOURCE_5, Edit, conda, drop

COMM = "communicator/comm.c"
DUP = "mpi/c/comm_dup.c"
CART_SUB = "mca/topo/base/topo_base_cart_sub.c"
ONE_SITE = ["--sites", "comm_set"]
RETURN = r"OMPI_ERRHANDLER_RETURN.*"
HANDLE_TWICE = r"if (rc) OMPI_ERRHANDLER_INVOKE(comm, rc, FUNC_NAME); \g<0>"


def remember_failure(then):
    """After a failed ompi_comm_set in MPI_Comm_dup, the next duplicate does `then`."""
    return Edit(COMM, 1014, "^", f"static int has_failed; if (has_failed) {{ {then} }} has_failed = rc;")


def worse_defects(user, edit, case, site, *flags):
    flags = ["--np", 2, "--calls", case, "--sites", site, *flags]
    stock = SOURCE_4.stock.audit(user, *flags, env=DENSE_GROUPS, output="stock")
    assert not {"heap-leak", "bad-error-return", "hang"} & {defect["kind"] for defect in stock.defects}
    variant = SOURCE_4.variant(user.folder / "variant", [edit])
    result = variant.audit(user, *flags, "--baseline", "stock", env=DENSE_GROUPS)
    assert result.status == 1, result
    return [defect for defect in result.defects if defect["change"] in ("new", "grown")]


@pytest.mark.parametrize(
    "edit, title",
    [
        (Edit(DUP, 64, RETURN, "return rc ? MPI_ERR_INTERN : 0;"), "MPI_Comm_dup does not run the error"),
        (Edit(DUP, 64, RETURN, HANDLE_TWICE), "MPI_Comm_dup runs the error handler more than once"),
        (
            Edit(DUP, 64, RETURN, "if (rc) OMPI_ERRHANDLER_INVOKE(comm, rc, FUNC_NAME); return rc;"),
            "MPI_Comm_dup returns a code that is not MPI's",
        ),
        (remember_failure("return OMPI_ERROR;"), "ompi_comm_dup_with_info makes later calls fail"),
        (remember_failure("for (;;) opal_progress();"), "ompi_comm_dup_with_info waits for ever"),
    ],
    ids=["no handler", "two handlers", "code", "later error", "later hang"],
)
def test_a_planted_mistake_in_the_way_an_error_is_returned(user, edit, title):
    (defect,) = worse_defects(user, edit, "MPI_Comm_dup", "comm_set")
    assert defect["title"].startswith(title)


def test_a_dead_communicator_in_the_output_handle(user):
    edit = Edit(COMM, 1021, "return rc;", "*newcomm = newcomp; OBJ_RELEASE(newcomp); return rc;")
    (defect,) = worse_defects(user, edit, "MPI_Comm_dup:self", "nextcid")
    assert (defect["kind"], defect["rule"], defect["line"]) == ("bad-error-return", "handle-left", 1019)


def test_a_block_that_only_an_error_path_loses_has_its_way_out(user):
    edit = Edit(COMM, 622, r"free.*", "if (!rc) free(results);")
    (defect,) = worse_defects(user, edit, "MPI_Comm_split:self", "comm_set")
    assert (defect["kind"], defect["function"]) == ("heap-leak", "ompi_comm_split_with_info")
    assert defect["sites"] == ["comm_set"] and 622 in [step["line"] for step in defect["way_out"]]


def test_valgrind_finds_the_same_blocks(user):
    variant = SOURCE_4.variant(user.folder / "variant", [drop(COMM, 623, "free"), drop(COMM, 626, "free")])

    def lost_blocks(*flags):
        words = ["--np", 2, "--calls", "MPI_Comm_split:reordered", "--sites", "proc_resolve", *flags]
        defect = variant.audit(user, *words, env=DENSE_GROUPS).defect
        return defect["kind"], defect["function"], defect["count"]

    assert lost_blocks() == lost_blocks("--valgrind") == ("heap-leak", "ompi_comm_split_with_info", 4)


def test_a_code_of_open_mpis_own_is_found_and_then_fixed(user):
    flags = ["--np", 2, "--calls", "MPI_Comm_create_from_group:session", "--sites", "coll_select"]
    stock = SOURCE_5.stock.audit(user, *flags, output="stock")
    (defect,) = [defect for defect in stock.defects if defect["kind"] == "bad-error-return"]
    assert defect["title"].startswith("MPI_Comm_create_from_group returns a code that is not MPI's")
    edit = Edit("mpi/c/comm_create_from_group.c", 111, "rc,", "ompi_errcode_get_mpi_code(rc),")
    repaired = SOURCE_5.variant(user.folder / "variant", [edit]).audit(user, *flags, "--baseline", "stock")
    fixed = [gone["id"] for gone in repaired.report["gone_defects"] if gone["change"] == "fixed"]
    assert (repaired.status, fixed) == (0, [defect["id"]]), repaired


def test_valgrind_finds_the_blocks_that_a_fortran_binding_loses(user):
    mpi = conda("5.0.11")
    flags = [f"-I{mpi.prefix}/include", f"-L{mpi.prefix}/lib", f"-Wl,-rpath,{mpi.prefix}/lib", "-lmpi_mpifh"]
    assert user.shell("gfortran", "-g", PROGRAMS / "all_to_all.F90", *flags, "-o", "app").returncode == 0
    defect = user.run(mpi.job(1, "./app"), "--valgrind", env=mpi.env).defect
    assert (defect["kind"], defect["owner"], defect["calls"]) == ("heap-leak", "mpi", ["MPI_Ialltoallw"])
    assert "libmpi_mpifh" in defect["module"]
    user.run(mpi.job(1, "./app", "blocking"), "--valgrind", env=mpi.env).assert_clean()


def test_a_failed_agreement_on_an_id_blocks_the_creations_of_another_parent(user):
    flags = ["--np", 2, "--calls", "MPI_Graph_create", "--sites", "completion"]
    (hang,) = [d for d in conda("5.0.11").audit(user, *flags).defects if d["rule"] == "later-creation"]
    assert (hang["kind"], hang["function"]) == ("hang", "ompi_comm_nextcid")


def test_a_free_list_that_never_gets_its_items_back(user):
    flags = ["--np", 2, "--calls", "MPI_Comm_dup:repeated", "--sites", "proc_resolve"]
    SOURCE_5.stock.audit(user, *flags).assert_clean()
    edit = drop("communicator/comm_request.c", 294, "opal_free_list_return")
    defect = SOURCE_5.variant(user.folder / "variant", [edit]).audit(user, *flags).defect
    assert (defect["kind"], defect["rule"]) == ("heap-leak", "growing-list")
    assert defect["function"] == "ompi_comm_request_get"


def test_blocks_that_pmix_has_made_for_open_mpi(user):
    flags = ["--np", 1, "--calls", "MPI_Comm_spawn_multiple:every-hint", "--sites", "proc_resolve"]
    SOURCE_5.stock.audit(user, *flags).assert_clean()
    variant = SOURCE_5.variant(user.folder / "variant", [drop("dpm/dpm.c", 1296, "PMIX_APP_FREE")])
    defect = variant.audit(user, *flags).defect
    assert (defect["kind"], defect["function"]) == ("heap-leak", "ompi_dpm_spawn")


def test_a_grid_with_a_rank_left_out_hangs_when_the_ids_have_run_out(user):
    result = SOURCE_5.stock.audit(user, "--calls", "MPI_Cart_create:left-out-no-ids")
    assert result.status == 1 and "hang" in [defect["kind"] for defect in result.defects], result


@pytest.mark.parametrize(
    "edit, flags, function",
    [
        (drop(COMM, 2052, "free"), ["--calls", "MPI_Comm_split:inter"], "ompi_comm_allgather_emulate_intra"),
        (drop(CART_SUB, 140), ["--calls", "MPI_Cart_sub"], "mca_topo_base_cart_sub"),
        (drop(COMM, 2393, "free"), ["--calls", "MPI_Intercomm_create", *ONE_SITE], "ompi_proc_pack"),
        (
            drop("dpm/dpm.c", 242, "PMIX_PDATA_DESTRUCT"),
            ["--calls", "MPI_Comm_accept", *ONE_SITE],
            "ompi_dpm_connect_accept",
        ),
        (drop("dpm/dpm.c", 2148, "free"), ["--calls", "MPI_Comm_spawn:singleton"], "start_dvm"),
    ],
    ids=["while others wait", "beside a known leak", "packed by pmix", "answer of pmix", "singleton"],
)
def test_a_dropped_clean_up_turns_the_audit_red(user, edit, flags, function):
    SOURCE_5.stock.audit(user, *flags, output="stock")
    assert SOURCE_5.stock.audit(user, *flags, "--baseline", "stock").status == 0
    result = SOURCE_5.variant(user.folder / "variant", [edit]).audit(user, *flags, "--baseline", "stock")
    worse = [defect["function"] for defect in result.defects if defect["change"] in ("new", "grown")]
    assert (result.status, worse) == (1, [function]), result
