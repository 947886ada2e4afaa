"""Whose code it is, across programs and libraries, and what the loader does to the shim."""
import json
import pathlib
import re
import struct

import pytest

from harness import LOST_AND_HANDED_OUT, PROGRAMS, mpirun, summary


@pytest.fixture
def plugin(user):
    def build(deed, name=None):
        path = user.folder / (name or f"{deed.lower()}.so")
        user.shell(
            "mpicc",
            "-g",
            "-shared",
            "-fPIC",
            "-pthread",
            f"-DDEED={deed}",
            PROGRAMS / "plugin.c",
            "-o",
            path,
        )
        return path

    return build


def test_a_leak_names_the_library_that_was_loaded_at_the_time(user, program, plugin):
    host, tidy, leaks = program("plugin_host.c"), plugin("TIDY"), plugin("LEAKS")
    user.run(mpirun(1, host, tidy, tidy)).assert_clean()
    for order in [(tidy, leaks), (leaks, tidy)]:
        finding = user.run(mpirun(1, host, *order)).finding
        assert (finding["library"], finding["stack"][0]["function"]) == ("leaks.so", "duplicate")


def test_a_constructor_may_wait_for_a_thread_that_calls_mpi(user, program, plugin):
    user.run(mpirun(1, program("plugin_host.c"), plugin("STARTS_THREAD")), "--timeout", 20).assert_clean()


def test_a_crash_in_the_users_library_is_the_users(user, program, plugin):
    finding = user.run(mpirun(1, program("plugin_host.c"), plugin("CRASHES"))).finding
    assert (finding["kind"], finding["owner"]) == ("crash", "application")


LEAKING_MAIN = """#include <mpi.h>
int main(void) { MPI_Comm made; MPI_Init(0, 0); MPI_Comm_dup(MPI_COMM_SELF, &made); return MPI_Finalize(); }
"""
CALLING_MAIN = """#include <mpi.h>
void entry(void);
int main(void) { MPI_Init(0, 0); entry(); return MPI_Finalize(); }
"""


def run_test_program(user, name, source, *flags):
    user.write(f"{name}.c", source)
    assert user.shell("mpicc", f"{name}.c", "-o", name, *flags).returncode == 0
    return user.run(mpirun(1, f"./{name}"), output=f"{name}-out")


@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_functions_of_the_same_name_in_two_programs_are_two_findings(user, flag):
    first, second = (run_test_program(user, name, LEAKING_MAIN, flag) for name in ["a", "b"])
    assert user.report("b-out", "--baseline", "a-out").finding["change"] == "new"
    for accepted in [first.finding["id"], first.defect["id"]]:
        user.write("accepted.yaml", f"suppressions: [{{reason: known, id: '{accepted}'}}]")
        assert [user.report(out, "--suppressions", "accepted.yaml").status for out in ["a-out", "b-out"]] == [
            0,
            1,
        ]


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_leak_in_a_library_of_two_programs_is_one_finding(user, plugin, is_shared):
    library = [plugin("LEAKS")] if is_shared else ["-DDEED=LEAKS", PROGRAMS / "plugin.c"]
    first, second = (run_test_program(user, name, CALLING_MAIN, "-g", *library) for name in ["a", "b"])
    assert first.finding["id"] == second.finding["id"]


def test_the_id_that_an_older_release_stored_still_matches(user):
    older_id = "d260158c7066bbb9"  # what the first release gave for a communicator leaked in main
    baseline = run_test_program(user, "a", LEAKING_MAIN, "-g").report
    run_test_program(user, "b", LEAKING_MAIN, "-g")
    (finding,) = baseline["findings"]
    finding["id"] = baseline["scenarios"][0]["findings"][0] = older_id
    for field in ["former_id", "unit", "defect", "blames"]:
        del finding[field]
    user.write("older.json", json.dumps({**baseline, "defects": []}))
    assert [user.report(out, "--baseline", "older.json").status for out in ["a-out", "b-out"]] == [0, 1]
    user.write("accepted.yaml", f"suppressions: [{{reason: known, id: '{older_id}'}}]")
    assert user.report("a-out", "--suppressions", "accepted.yaml").status == 0


@pytest.mark.parametrize(
    "command",
    [["mpirun", "-n", 1, "host", "./plugin.so"], ["sh", "-c", "mpirun -n 1 ./host ./plugin.s?"]],
)
@pytest.mark.parametrize("changed", ["host", "plugin.so"])
def test_nothing_that_was_loaded_may_change_before_a_resume(user, program, plugin, command, changed):
    user.write("host", program("plugin_host.c").read_bytes()).chmod(0o755)
    plugin("TIDY", "plugin.so")
    sweep = ["sweep", "--resume", "--sites", "comm_set", "--", *command]
    assert [user.commfault(*sweep).status for _ in range(2)] == [0, 0]
    user.write(changed, (user.folder / changed).read_bytes() + b"rebuilt")
    refused = user.commfault(*sweep)
    assert refused.status == 2 and f"{changed} has changed" in refused.err


PROTECTED, HIDDEN = 3, 2


def with_visibility(library, visibility, pattern):
    """Changes the functions with these names, so that the loader binds the library's own calls to them."""
    image = bytearray(library)
    (table,), (count,) = struct.unpack_from("<Q", image, 40), struct.unpack_from("<H", image, 60)
    sections = [struct.unpack_from("<4xI16xQQI", image, table + 64 * index) for index in range(count)]
    start, size, link = next(section[1:] for section in sections if section[0] == 11)  # SHT_DYNSYM
    for symbol in range(start, start + size, 24):
        name, info, section = struct.unpack_from("<IBxH", image, symbol)
        if info & 15 == 2 and section and pattern.match(library, sections[link][1] + name):  # STT_FUNC
            image[symbol + 5] = visibility
            if visibility == HIDDEN:  # it is a local function, and its name is gone
                struct.pack_into("<IB", image, symbol, name + 1, 2)
    return bytes(image)


def test_a_libmpi_whose_steps_cannot_be_hooked_is_not_called_clean(user, program):
    stock = (
        pathlib.Path(user.shell("mpicc", "--showme:libdirs").stdout.split()[0]) / "libmpi.so"
    ).read_bytes()
    env = {"LD_LIBRARY_PATH": str(user.folder)}
    audit = ["audit", "--np", 2, "--calls", "MPI_Comm_create:self", "--sites", "activate"]
    user.write("libmpi.so.40", with_visibility(stock, PROTECTED, re.compile(b"")))
    assert summary(user.commfault(*audit, env=env).findings) == LOST_AND_HANDED_OUT
    steps = re.compile(b"ompi_comm_(set|nextcid|activate|enable)(_nb)?\0|mca_coll_base_comm_select\0")
    user.write("libmpi.so.40", with_visibility(stock, HIDDEN, steps))
    for result in [
        user.commfault(*audit, env=env),
        user.commfault("doctor", env=env),
        user.run(mpirun(2, program("correct.c"), "constructors"), env=env),
    ]:
        assert result.status == 3 and "-Bsymbolic-functions" in result.out + result.err
