"""`report` over many leaks, and over many ranks, whose ledgers are copies of a real one."""
import struct

from rig import print_row

SLOT = 64
RANK_AND_SIZE, SLOTS, CHECKSUM = 24, 12, 64  # places in the header of common/ledger_format.h


def reseal(ledger):
    struct.pack_into("Q", ledger, CHECKSUM, 0)
    checksum = 1
    for word in memoryview(ledger).cast("Q"):
        checksum = (checksum ^ word) * 0x9E3779B97F4A7C15 % 2**64
        checksum ^= checksum >> 29
    struct.pack_into("Q", ledger, CHECKSUM, checksum)


def time_report(rig, original, ranks):
    folder = rig.folder / str(ranks)
    folder.mkdir()
    ledger = bytearray(original[: struct.unpack_from("I", original, SLOTS)[0] * SLOT])
    for rank in range(ranks):
        struct.pack_into("iI", ledger, RANK_AND_SIZE, rank, ranks)
        reseal(ledger)
        (folder / f"{rank}.ledger").write_bytes(ledger)
    measured = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = rig.run("python3", "-c", measured, "commfault", "report", folder)[0].stdout
    assert f"on ranks 0-{ranks - 1}" in output and "Inconclusive" not in output, output
    return (
        min(rig.run("commfault", "report", folder)[1] for _ in range(3)),
        int(output.split()[-1]) / 2**20,
    )


def measure_ranks(rig):
    rig.compile_work()
    rig.run(
        "mpirun",
        "--mca",
        "btl",
        "self,vader",
        "-n",
        2,
        *rig.preload("real"),
        "./work",
        "communicators",
        100,
        20,
    )
    original = next((rig.folder / "real").iterdir()).read_bytes()
    (few, _), (many, gibibytes) = time_report(rig, original, 1000), time_report(
        rig, original, 10000
    )
    print_row(
        "report over 10,000 ranks against 1,000", f"{few:.2f} s and {many:.2f} s", many / few, 12
    )
    print_row("its memory in GiB", "", gibibytes, 1)


def time_report_of_leaks(rig, count):
    """Each of so many functions leaks an info."""
    functions = "".join(
        f"void leak{n}(void) {{ MPI_Info info; MPI_Info_create(&info); }}\n" for n in range(count)
    )
    calls = "".join(f"leak{n}();\n" for n in range(count))
    name = f"leaks{count}"
    (rig.folder / f"{name}.c").write_text(
        f"#include <mpi.h>\n{functions}int main(void) {{ MPI_Init(0, 0);\n{calls}MPI_Finalize(); }}\n"
    )
    rig.run("mpicc", "-g", f"{name}.c", "-o", name)[0].check_returncode()
    rig.run("mpirun", "-n", 1, *rig.preload(f"{name}.out"), f"./{name}")
    reports = [rig.run("commfault", "report", f"{name}.out") for _ in range(3)]
    assert reports[0][0].stdout.startswith(f"{count} defects")
    return min(seconds for _, seconds in reports)


def measure_leaks(rig):
    few, many = time_report_of_leaks(rig, 1000), time_report_of_leaks(rig, 10000)
    print_row("report of 10,000 leaks against 1,000", f"{few:.2f} s and {many:.2f} s", many / few, 12)


def measure(rig):
    measure_ranks(rig)
    measure_leaks(rig)
