import copy
import json
import xml.etree.ElementTree as xml

import jsonschema
import pytest

from harness import PROGRAMS, ROOT, marked_line, mpirun, needs_open_mpi_4, shared_file

HOSTILE = b"`a` | ``<script>alert(1)</script> @name \x1b[31m \xff [x](y) ]]>"
FORMATS = ["text", "json", "markdown", "sarif", "junit", "html"]


@pytest.fixture(scope="module")
def audited(module_user):
    flags = ["--calls", "MPI_Comm_split,MPI_Cart_create", "--sites", "nextcid,activate,coll_select"]
    module_user.commfault("audit", "--np", 1, *flags, output="audit")
    return module_user


@pytest.fixture(scope="module")
def hostile(module_user, program):
    folder = module_user.folder / "a `b` | <i>@name"
    folder.mkdir()
    (folder / "app").write_bytes(program("forgetful.c").read_bytes())
    (folder / "app").chmod(0o755)
    job = mpirun(1, "env", b"NAME=" + HOSTILE, folder / "app", "communicator")
    return module_user.run(job, output="hostile")


def against_edited_baseline(user, edit):
    baseline = user.report("audit").report
    edit(baseline)
    user.write("baseline.json", json.dumps(baseline))
    return user.report("audit", "--baseline", "baseline.json")


def changes(result):
    return sorted(f["change"] for f in result.findings + result.report.get("gone", []))


def test_nothing_is_new_against_itself(audited):
    result = audited.report("audit", "--baseline", "audit")
    assert (result.status, changes(result)) == (0, ["unchanged"] * 5)


def test_new_fixed_and_grown(user, program):
    job = [program("forgetful.c")]
    user.run(mpirun(1, *job, "growing", 5), output="before")
    grown = user.run(mpirun(1, *job, "growing", 6), "--baseline", "before")
    assert (grown.status, changes(grown)) == (1, ["grown", "unchanged"])
    fixed = user.run(mpirun(3, *job, "growing", 0), "--baseline", "before/report.json")
    assert (fixed.status, changes(fixed)) == (0, ["fixed", "unchanged"])
    new = user.run(mpirun(1, *job, "info"), "--baseline", "before")
    assert (new.status, changes(new)) == (1, ["fixed", "fixed", "new"])


@needs_open_mpi_4
def test_what_no_longer_runs_is_not_fixed(audited):
    result = audited.commfault(
        "audit",
        "--np",
        2,
        "--calls",
        "MPI_Cart_create",
        "--sites",
        "activate",
        "--baseline",
        "audit",
    )
    assert (result.status, changes(result)) == (0, ["not-compared"] * 4 + ["unchanged"])


def test_a_known_leak_on_a_path_that_was_clean_has_grown(audited):
    def clean_one_path(baseline):
        scenario = next(s for s in baseline["scenarios"] if s["id"] == "MPI_Comm_split/nextcid")
        scenario.update(outcome="clean", findings=[], most_per_rank=[])

    result = against_edited_baseline(audited, clean_one_path)
    assert (result.status, changes(result)) == (1, ["grown"] * 2 + ["unchanged"] * 3)


def test_ids_survive_moved_lines_other_flags_and_another_folder(user, program):
    user.write("forgetful.c", "\n" * 17 + (PROGRAMS / "forgetful.c").read_text())
    user.shell(
        "mpicc",
        "-g",
        "-O2",
        "-fno-optimize-sibling-calls",
        f"-I{PROGRAMS}",
        "forgetful.c",
        "-o",
        "moved",
    )
    before = user.run(mpirun(1, program("forgetful.c"), "two_lines")).findings
    after = user.run(mpirun(2, "./moved", "two_lines")).findings
    assert [(f["id"], f["stack"][0]["line"] + 17) for f in before] == [
        (f["id"], f["stack"][0]["line"]) for f in after
    ]


@pytest.mark.parametrize("text", ["", "{", "[]", '{"format": 2}', '{"format": 1, "scenarios": 4}'])
def test_a_bad_report_file_is_a_usage_error(audited, text):
    audited.write("bad.json", text)
    result = audited.report("audit", "--baseline", "bad.json")
    assert result.status == 2 and "bad.json" in result.err


@pytest.mark.parametrize("form", FORMATS)
def test_the_same_input_gives_the_same_bytes(audited, form):
    assert audited.render(form, "audit") == audited.render(form, "audit/report.json") != ""


def test_markdown_opens_with_the_verdict_and_links_lines(hostile, module_user):
    text = module_user.render(
        "markdown",
        "hostile",
        "--source-root",
        ROOT,
        "--repository",
        "https://example.org/a/b.git",
        "--commit",
        "abc",
    )
    assert text.startswith("**commfault:** 1 defect, 1 finding in 1 scenario")
    line = marked_line("forgetful.c", "communicator")
    assert f"(https://example.org/a/b/blob/abc/tests/programs/forgetful.c#L{line})" in text


def test_markdown_fits_github_and_says_what_it_left_out(audited):
    report = audited.report("audit").report
    for number in range(3000):
        ids = {"id": f"{number:016x}", "defect": f"{number // 20:016x}"}
        report["findings"].append({**copy.deepcopy(report["findings"][0]), **ids})
        report["scenarios"].append(
            {**report["scenarios"][0], "id": str(number), "call": f"MPI_{number}"}
        )
    audited.write("large.json", json.dumps(report))
    text = audited.render("markdown", "large.json")
    assert 50000 < len(text) <= 65536
    assert "Left out to fit GitHub's limit" in text and text.count("<details>") == text.count(
        "</details>"
    )


def test_sarif_is_valid_and_has_what_code_scanning_needs(audited, hostile):
    schema = json.loads(shared_file("schemas/sarif-schema-2.1.0.json").read_text())
    for folder in ["audit", "hostile"]:
        log = json.loads(
            audited.render("sarif", folder, "--source-root", ROOT, "--baseline", "audit")
        )
        jsonschema.validate(log, schema)
        (run,) = log["runs"]
        for result in run["results"]:
            rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
            assert (
                rule["id"] == result["ruleId"]
                and rule["help"]["text"]
                and rule["fullDescription"]["text"]
            )
            assert (
                result["partialFingerprints"]
                and result["codeFlows"][0]["threadFlows"][0]["locations"]
            )
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "tests/programs/forgetful.c"
    assert place["region"]["startLine"] == marked_line("forgetful.c", "communicator")


def test_junit_has_a_case_for_each_scenario(audited):
    cases = xml.fromstring(audited.render("junit", "audit")).iter("testcase")
    tags = {"clean": [], "findings": ["failure"], "not-reached": ["skipped"]}
    assert {case.get("name"): [child.tag for child in case] for case in cases} == {
        name: tags[scenario["outcome"]]
        for name, scenario in audited.report("audit").scenarios.items()
    }


def test_hostile_text_stays_text(hostile, module_user):
    assert hostile.finding["objects"] == [HOSTILE.decode(errors="replace")]
    assert module_user.replay(hostile.finding).finding["objects"] == hostile.finding["objects"]
    for form in FORMATS:
        assert "\x1b" not in module_user.render(form, "hostile")
    assert (
        "<script>alert(1)"
        in xml.fromstring(module_user.render("junit", "hostile")).find(".//failure").text
    )


def test_hostile_text_stays_text_in_markdown(hostile, module_user):
    markdown_it = pytest.importorskip("markdown_it", reason="Debian 11 has no markdown-it")
    blocks = markdown_it.MarkdownIt().enable("table").parse(module_user.render("markdown", "hostile"))
    tokens = [token for block in blocks for token in block.children or [block]]
    assert {token.type for token in tokens if "@name" in token.content} == {"code_inline", "fence"}
    assert not any(token.type.startswith(("html", "link")) for token in tokens)


def test_a_run_does_not_replace_its_baseline(audited):
    before = (audited.folder / "audit/report.json").read_text()
    assert audited.run(["true"], "--baseline", "audit/", output="audit").status == 2
    assert (audited.folder / "audit/report.json").read_text() == before


def test_a_leak_behind_a_crash_is_not_fixed(user, program):
    user.inject("activate", mpirun(1, program("fallible.c"), "loop", 1), output="before")
    job = mpirun(1, program("fallible.c"), "crashing_recovery")
    assert changes(user.inject("comm_set", job, "--baseline", "before")) == ["new", "not-compared"]
