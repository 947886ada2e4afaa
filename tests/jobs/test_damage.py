"""Whatever happens to the files, the answer is right or a clear error, and the job is unharmed."""
import random
import shutil
import signal
import struct
import subprocess

import pytest

from harness import IS_5, ROOT, mpirun, summary, wait_until

FORMAT_1 = ROOT / "tests/fixtures/format-1"


@pytest.fixture(scope="module")
def ledgers(module_user, program):
    module_user.shell(*module_user.preloaded("out", 3, program("forgetful.c"), "cart"))
    return module_user.folder / "out"


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:1000]), "truncated"),
        (lambda path: path.write_bytes(b""), "not a commfault ledger"),
        (lambda path: path.write_text("2026-01-01 groceries\n" * 99), "not a commfault ledger"),
        (
            lambda path: path.write_bytes(
                b"CFLEDGER" + struct.pack("I", 2) + path.read_bytes()[12:]
            ),
            "newer format",
        ),
        (lambda path: shutil.copy(path, path.with_name("twin.ledger")), "two ledgers"),
    ],
)
def test_a_damaged_ledger_is_a_clear_error(user, ledgers, damage, message):
    damage(next(shutil.copytree(ledgers, user.folder / "out").iterdir()))
    result = user.report("out")
    assert result.status == 3 and message in result.scenario["note"], result


def test_a_rank_that_was_killed_while_it_wrote_its_checksum_is_still_read(user, ledgers):
    path = next(shutil.copytree(ledgers, user.folder / "out").iterdir())
    intact = user.report("out")
    data = bytearray(path.read_bytes())
    (progress,) = struct.unpack_from("Q", data, 48)
    struct.pack_into("QQ", data, 56, progress - 1, 0)  # sealed_progress and the checksum
    path.write_bytes(data)
    result = user.report("out")
    assert (result.status, result.findings) == (1, intact.findings)


@pytest.mark.parametrize("number, has_stacks", [(signal.SIGSEGV, [True]), (signal.SIGBUS, [False, True])])
def test_a_rank_that_was_killed_while_it_recorded_the_same_crash_adds_none(user, program, number, has_stacks):
    signal_at, stack_at = 108, 112
    user.shell(*user.preloaded("out", 2, program("fallible.c"), "crashes"))
    paths = (user.folder / "out").glob("*.ledger")
    path = min(paths, key=lambda each: struct.unpack_from("I", each.read_bytes(), stack_at))
    data = bytearray(path.read_bytes())
    struct.pack_into("II", data, signal_at, number, 0)
    path.write_bytes(data)
    crashes = [each for each in user.report("out").findings if each["kind"] == "crash"]
    assert sorted(bool(each["stack"]) for each in crashes) == has_stacks


def test_a_signal_that_the_program_handles_leaves_the_ledger_valid(user, program):
    user.run(mpirun(2, program("own_handler.c"))).assert_clean()


def test_any_changed_byte_is_noticed(user, ledgers):
    path = next(shutil.copytree(ledgers, user.folder / "out").iterdir())
    intact = path.read_bytes()
    used = struct.unpack_from("I", intact, 12)[0] * 64
    for place in [*range(0, 80, 4), *random.Random(1).sample(range(used), 30)]:
        path.write_bytes(intact[:place] + bytes([intact[place] ^ 0x10]) + intact[place + 1 :])
        assert user.report("out").status == 3, place


def test_ledgers_gathered_from_several_folders_merge(user, ledgers):
    for number, path in enumerate(ledgers.iterdir()):
        (user.folder / f"host{number}").mkdir()
        shutil.copy(path, user.folder / f"host{number}")
    assert "3 on ranks 0-2" in user.render("text", "host0", "host1", "host2")
    assert user.report("host0", "host1").status == 3


def test_two_jobs_in_one_folder_are_kept_apart(user, program, ledgers):
    shutil.copytree(ledgers, user.folder / "out")
    user.shell(*user.preloaded("out", 2, program("correct.c"), "groups"))
    assert sorted(s["outcome"] for s in user.report("out").report["scenarios"]) == [
        "clean",
        "findings",
    ]


def test_a_second_command_is_refused_the_folder_and_the_first_can_be_read(user, program):
    job = mpirun(1, program("forgetful.c"), "growing_then_stuck", 9)
    first = user.start("commfault", "run", "--timeout", 60, "--", *job, stdout=subprocess.DEVNULL)
    try:
        wait_until((user.folder / "stuck").exists)
        second = user.run(["true"], "-o", "commfault-out")
        assert second.status == 2 and "another commfault" in second.err
        assert user.report("commfault-out").report["live"][0]["count"] == 9
    finally:
        first.terminate()
    assert first.wait(timeout=30) == 3


def test_a_ledger_that_cannot_grow_harms_nothing(user, program):
    job = user.preloaded(
        "out", 1, "prlimit", "--fsize=20000", program("forgetful.c"), "growing", 500
    )
    finished = user.shell(*job, env={"PMIX_MCA_gds": "hash"})
    assert (finished.returncode, finished.stdout) == (0, "done\n")
    result = user.report("out")
    assert result.status == 3 and "incomplete" in result.scenario["note"]


def test_a_folder_that_cannot_be_made_harms_nothing(user, program):
    user.write("file", "")
    finished = user.shell(*user.preloaded("file/out", 1, program("correct.c"), "groups"))
    assert finished.returncode == 0 and "cannot write a ledger" in finished.stderr
    assert user.run(["true"], output="file/out").status == 2


def test_a_rebuilt_program_gets_no_wrong_lines(user, program):
    shutil.copy(program("forgetful.c"), user.folder / "app")
    user.shell(*user.preloaded("out", 1, "./app", "info"))
    shutil.copy(program("forgetful.c", "-O1"), user.folder / "app")
    result = user.report("out")
    frame = result.finding["stack"][0]
    assert (frame["function"], frame["line"]) == (
        None,
        0,
    ) and "has changed since the run" in result.err


def test_files_of_format_1_still_open(user):
    from_ledger = user.report(FORMAT_1 / "ledgers")
    assert (summary(from_ledger.findings), from_ledger.finding["count"]) == (
        ["leak:communicator"],
        1,
    )
    assert from_ledger.finding["holds"] == [
        {"class": "group", "count": 1},
        {"class": "proc", "count": 1},
    ]
    stored = user.report(FORMAT_1 / "report.json")
    assert summary(stored.findings) == ["leak:communicator"]
    from_journal = user.report(FORMAT_1 / "results")
    del from_journal.finding["defect"]
    assert from_journal.report == stored.report
    assert stored.defect["findings"] == [stored.finding["id"]]
    again = user.commfault(
        "campaign", FORMAT_1 / "campaign.yaml", "--baseline", FORMAT_1 / "report.json"
    )
    # The first release did not look at the output handle, nor at the info that 5.0 loses as well.
    changes = ["unchanged"] + ["not-compared"] * (2 if IS_5 else 1)
    assert (again.status, [finding["change"] for finding in again.findings]) == (0, changes)
    left = user.report("commfault-out", "--suppressions", FORMAT_1 / "suppressions.yaml").findings
    assert [f["id"] for f in left] == [f["id"] for f in again.findings[1:] if "caused_by" not in f]


@pytest.mark.parametrize("version, is_new", [("6.1.9", False), ("6.2.0", True), ("7.0.0", True)])
def test_a_release_that_is_newer_than_any_known_gets_a_warning(user, version, is_new):
    ledger = (ROOT / "tests/fixtures/unsealed.ledger").read_bytes()
    (user.folder / "out").mkdir()
    user.write("out/rank.ledger", ledger.replace(b"Open MPI v4.1.4", f"Open MPI v{version}".encode()))
    assert (f"Open MPI {version} is newer" in user.render("text", "out")) == is_new
