import pytest

from harness import mpirun


@pytest.fixture(scope="module")
def leaky(module_user, program):
    script = '[ $OMPI_COMM_WORLD_RANK = 0 ] && exec "$0" info; exec "$0" group'
    job = mpirun(2, "sh", "-c", script, program("forgetful.c"))
    assert len(module_user.run(job).findings) == 2
    return module_user


@pytest.mark.parametrize(
    "pattern, left",
    [
        ("kind: leak", []),
        ("kind: Ref_Leak", ["info", "group"]),
        ("class: info", ["group"]),
        ("owner: application", []),
        ("owner: mpi", ["info", "group"]),
        ("call: MPI_Group_*", ["info"]),
        ("frame: 'inf?'", ["group"]),
        ("frame: forgetful.c", []),
        ("library: forget*", []),
        ("library: libpetsc*", ["info", "group"]),
        ("class: info, call: MPI_Group_incl", ["info", "group"]),
    ],
)
def test_what_an_entry_matches(leaky, pattern, left):
    leaky.write("known.yaml", f"suppressions:\n  - {{reason: because, {pattern}}}\n")
    result = leaky.report("commfault-out", "--suppressions", "known.yaml")
    assert [finding["class"] for finding in result.findings] == left
    assert result.status == (1 if left else 0)
    assert result.report["suppressions"][0]["uses"] == 2 - len(left)
    assert (
        "known.yaml:2: stale"
        in leaky.render("text", "commfault-out", "--suppressions", "known.yaml")
    ) == (len(left) == 2)


def test_written_entries_match_and_never_replace_a_file(leaky):
    assert leaky.report("commfault-out", "--write-suppressions", "written.yaml").status == 1
    written = (leaky.folder / "written.yaml").read_text()
    result = leaky.report("commfault-out", "--suppressions", "written.yaml")
    assert (result.status, len(result.report["suppressed"])) == (0, 2)
    assert leaky.report("commfault-out", "--write-suppressions", "written.yaml").status == 2
    assert (leaky.folder / "written.yaml").read_text() == written


def test_a_campaigns_suppressions_stay_with_its_results(user, program):
    user.write("known.yaml", "- reason: kept until exit\r\n  Class: INFO \r\n".encode("utf-8-sig"))
    result = user.run(mpirun(1, program("forgetful.c"), "info"), "--suppressions", "known.yaml")
    assert result.status == 0 and user.report("commfault-out").report == result.report


@pytest.mark.parametrize(
    "entry, message",
    [
        ("kind: leak", "needs a 'reason'"),
        ("reason: x", "match everything"),
        ("reason: x, class: comunicator", "'communicator'"),
        ("reason: x, fram: y", "'frame'"),
    ],
)
def test_a_bad_entry_has_its_line(user, entry, message):
    user.write("bad.yaml", f"suppressions:\n\n  - {{{entry}}}\n")
    result = user.run(["touch", "launched"], "--suppressions", "bad.yaml")
    assert result.status == 2 and "bad.yaml:3: " in result.err and message in result.err
    assert not (user.folder / "launched").exists()


def test_a_written_entry_does_not_match_a_later_leak(user, program):
    user.run(mpirun(1, program("forgetful.c"), "two_lines"), "--write-suppressions", "all.yaml")
    first_entry = "- reason".join((user.folder / "all.yaml").read_text().split("- reason")[:2])
    user.write("first.yaml", first_entry)
    assert len(user.report("commfault-out", "--suppressions", "first.yaml").findings) == 1
