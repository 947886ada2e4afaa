"""Defects: the place to change, the way out, and how reports show and compare them."""
import json
import shutil

import pytest

from harness import PROGRAMS, ROOT, marked_line, mpirun, needs_open_mpi_4, summary

SOURCE = "error_paths.c"


def line(mark):
    return marked_line(SOURCE, mark)


def sweep(user, app, *words, flags=(), **options):
    return user.commfault("sweep", "--timeout", 60, *flags, "--", *mpirun(1, app, *words), **options)


@pytest.fixture(scope="module")
def swept(module_user, program):
    return sweep(module_user, program(SOURCE), "loses_a_row", output="swept")


def own_defect(result):
    (defect,) = [defect for defect in result.defects if defect["owner"] == "application"]
    return defect


def test_a_leak_is_blamed_on_the_function_that_saw_the_error(swept):
    defect = own_defect(swept)
    assert (defect["function"], defect["line"]) == ("grid_open", line("got_row"))
    assert (
        defect["title"]
        == "grid_open loses the communicator from MPI_Comm_dup after MPI_Comm_split fails"
    )
    assert "free" not in defect["sites"]


def test_the_way_out_shows_the_jump_over_the_free(swept):
    defect = own_defect(swept)
    lines = [step["line"] for step in defect["way_out"]]
    assert lines[0] == line("failed_split") and line("skipped_free") not in lines
    assert "goto out;" in defect["way_out"][lines.index(line("skips_the_free"))]["text"]
    assert f"> {line('skips_the_free'):5}          goto out;" in swept.text
    assert f"  {line('skipped_free'):5}          MPI_Comm_free" in swept.text


def test_a_second_free_is_blamed_on_the_one_that_the_error_path_added(user, program):
    result = sweep(user, program(SOURCE), "frees_a_row_twice")
    defect = result.defects[0]
    assert (defect["kind"], defect["function"], defect["line"]) == (
        "use-after-free",
        "add_column",
        line("frees_early"),
    )
    assert own_defect(result) == defect


@needs_open_mpi_4
@pytest.mark.parametrize("behaviour", ["loses_a_row", "frees_a_row_twice"])
def test_the_mended_program_owns_no_defect(user, program, behaviour):
    result = sweep(user, program(SOURCE), behaviour, 1, flags=["--owner", "application"])
    assert (result.status, result.defects) == (0, []), result
    assert summary(result.report["set_aside"]) == sorted(
        ["leak:communicator", "leak:request"] * 2
        + ["leak:opal_hash_table_t", "bad-error-return:communicator"]
    )
    assert "6 findings set aside by --owner application" in result.out
    assert user.report("commfault-out").report == result.report
    assert len(user.report("commfault-out", "--owner", " MPI").defects) == 4


def test_an_unknown_owner_is_refused(user):
    result = user.run(["true"], "--owner", "aplication")
    assert result.status == 2 and "application" in result.err


def test_the_leak_that_uses_up_the_ids_comes_first(user, program):
    result = user.run(mpirun(1, program(SOURCE), "uses_up_the_ids"))
    assert [defect["owner"] for defect in result.defects] == ["application", "mpi"]
    assert result.defects[0]["line"] == line("uses_up_the_ids") and result.defects[0]["count"] > 65000


@needs_open_mpi_4
def test_an_unrelated_crash_does_not_follow_from_a_use_after_free(user, program):
    result = user.inject("activate", mpirun(1, program(SOURCE), "crashes_after_a_cart"))
    assert [defect["kind"] for defect in result.defects] == ["use-after-free", "crash"]
    assert not any("caused_by" in finding for finding in result.findings)


@pytest.mark.parametrize(
    "behaviour, env, reason",
    [
        ("handles_traps", {}, "handles or blocks SIGTRAP"),
        ("loses_a_row", {"COMMFAULT_STEP": "off"}, "is off"),
    ],
)
def test_a_way_out_that_was_not_followed_says_why(user, program, behaviour, env, reason):
    result = user.inject("activate", mpirun(1, program(SOURCE), behaviour), env=env)
    assert "done" in result.out and result.defect["function"] == "ompi_comm_dup_with_info"
    assert reason in result.defect["notes"][0] and reason in result.out


def test_a_program_without_lines_says_how_to_get_them(user, program):
    result = user.run(mpirun(1, program("forgetful.c", "-g0"), "communicator"))
    assert (result.defect["file"], result.defect["line"]) == (None, None)
    assert "For source lines, compile the program with -g." in result.out


def test_sources_are_found_under_the_source_root(user):
    for folder in ["built/src", "checkout/src"]:
        shutil.copytree(PROGRAMS, user.folder / folder)
    user.shell("mpicc", "-g", f"built/src/{SOURCE}", "-o", "app")
    shutil.rmtree(user.folder / "built")
    saved = user.folder / "checkout/src" / SOURCE
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    result = sweep(user, "./app", "loses_a_row", flags=["--sites", "comm_set"])
    assert "excerpt" not in result.defect and "for their text, give --source-root" in result.text
    found = user.report("commfault-out", "--source-root", "checkout")
    assert found.defect["file"] == f"src/{SOURCE}"
    assert "        goto out; /* mark: skips_the_free */" in [
        step["text"] for step in found.defect["way_out"]
    ]
    user.write("kept.json", found.out)
    shutil.rmtree(user.folder / "checkout")
    assert user.report("kept.json").defect == found.defect


def test_a_report_cannot_make_us_quote_other_files(swept, module_user):
    secret = module_user.write("secret", "hidden\n" * 100)
    report = json.loads(json.dumps(swept.report).replace(str(PROGRAMS / SOURCE), str(secret)))
    module_user.write("forged.json", json.dumps({**report, "defects": []}))
    assert "hidden" not in module_user.render("json", "forged.json")


def test_sarif_has_a_result_for_each_defect_with_its_way_out(swept, module_user):
    def results(*flags):
        log = json.loads(module_user.render("sarif", "swept", "--source-root", ROOT, *flags))
        return {
            result["partialFingerprints"]["commfault/defect/v1"]: result
            for result in log["runs"][0]["results"]
        }

    def place(location):
        physical = location["physicalLocation"]
        return physical["artifactLocation"]["uri"], physical["region"]["startLine"]

    defect = own_defect(swept)
    assert list(results()) == [defect["id"] for defect in swept.defects]
    result = results()[defect["id"]]
    assert place(result["locations"][0]) == (f"tests/programs/{SOURCE}", line("got_row"))
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [place(step["location"])[1] for step in steps] == [step["line"] for step in defect["way_out"]]
    module_user.write("accepted.yaml", f"suppressions: [{{reason: known, id: '{defect['id']}'}}]")
    assert set(results()) - set(results("--suppressions", "accepted.yaml")) == {defect["id"]}


def test_baselines_compare_defects_and_the_folder_keeps_the_comparison(user, program):
    sweep(user, program(SOURCE), "loses_a_row", output="before")
    result = sweep(user, program(SOURCE), "loses_a_row", 1, flags=["--baseline", "before"])
    assert "\nBetter than the baseline: 0 new defects, 1 fixed, 4 unchanged in" in result.out
    assert [(d["change"], d["function"]) for d in result.report["gone_defects"]] == [
        ("fixed", "grid_open")
    ]
    worse = user.render("text", "before", "--baseline", "commfault-out")
    assert worse.startswith("Worse than the baseline: 1 new defect, 4 unchanged in")
    shutil.rmtree(user.folder / "before")
    again = user.report("commfault-out")
    assert (again.status, again.report) == (0, result.report)


def test_what_an_old_baseline_folded_into_another_finding_is_not_new(user, program):
    job = mpirun(1, program("forgetful.c"), "freed_twice_while_held")
    baseline = user.run(job, output="before").report
    cause, effect = baseline["findings"]
    baseline.update(findings=[cause], defects=[])
    baseline["scenarios"][0]["findings"] = [cause["id"]]
    user.write("current.json", json.dumps(baseline))
    for field in ["blames", "defect"]:
        del cause[field]
    del baseline["revision"]
    user.write("old.json", json.dumps(baseline))
    # Under a finding that is no longer taken for its cause, only the label tells.
    cause["id"] = baseline["scenarios"][0]["findings"][0] = "0" * 16
    label = f"along with it, use-after-free: group used after its release in {effect['call']}"
    cause.setdefault("other_stacks", []).append({"label": label, "stack": effect["stack"]})
    user.write("labelled.json", json.dumps(baseline))

    def change(name):
        findings = user.report("before", "--baseline", name).findings
        return next(finding["change"] for finding in findings if finding["id"] == effect["id"])

    assert [change(f"{name}.json") for name in ["current", "old", "labelled"]] == ["new"] + ["unchanged"] * 2
