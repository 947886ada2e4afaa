"""The shim's cost, beside the bare job and Valgrind."""
import shutil
import statistics

from rig import print_row

TURNS = 9
LAUNCH = ["mpirun", "--mca", "btl", "self,vader", "-n", 2]


def work(rig, how, *arguments):
    """Returns nanoseconds for each round, and rank 0's bytes of memory and of ledger."""
    shutil.rmtree(rig.folder / "out", ignore_errors=True)
    front = {
        "bare": [],
        "shim": rig.preload("out"),
        "valgrind": ["valgrind", "-q", "--log-file=/dev/null"],
    }[how]
    process = rig.run(*LAUNCH, *front, "./work", *arguments)[0]
    process.check_returncode()
    nanoseconds, kibibytes = process.stdout.split()
    return (
        float(nanoseconds),
        int(kibibytes) * 1024,
        max((p.stat().st_size for p in rig.folder.glob("out/*")), default=0),
    )


def in_turns(*measures, turns=TURNS):
    """The median of each, taken in turns so that the machine's moods affect all alike."""
    return [
        statistics.median(column)
        for column in zip(*[[measure() for measure in measures] for _ in range(turns)])
    ]


def timer(rig, how, *arguments):
    return lambda: work(rig, how, *arguments)[0]


def measure_calls(rig):
    for subject, name, rounds, target in [
        ("MPI_Comm_dup + free", "communicators", 20000, 1.10),
        ("MPI_Group_incl + free", "groups", 500000, 5),
        ("8-byte round trip, blocking", "blocking", 500000, 1.02),
        ("the same, non-blocking", "nonblocking", 500000, 1.10),
    ]:
        bare, shim = in_turns(timer(rig, "bare", name, rounds), timer(rig, "shim", name, rounds))
        valgrind = work(rig, "valgrind", name, rounds // 20)[0]
        print_row(
            subject,
            f"bare {bare:.0f} ns, shim {shim:.0f} ns, Valgrind {valgrind / bare:.0f} x",
            shim / bare,
            target,
        )


def measure_empty_job(rig):
    job = [*LAUNCH, "./work"]
    bare, shim = in_turns(
        lambda: rig.run(*job)[1], lambda: rig.run("commfault", "run", "--", *job)[1], turns=21
    )
    print_row(
        "an empty job through commfault run",
        f"bare {bare * 1000:.0f} ms, shim {shim * 1000:.0f} ms",
        shim / bare,
        1.3,
    )


def measure_scale(rig):
    for name, rounds, many in [("groups", 500000, 1000000), ("communicators", 20000, 30000)]:
        times = in_turns(
            *[
                timer(rig, how, name, rounds, live)
                for live in (10, many)
                for how in ("bare", "shim")
            ],
            turns=7,
        )
        few_added, many_added = times[1] - times[0], times[3] - times[2]
        print_row(
            f"added cost with {many:,} live {name}",
            f"{few_added:.0f} ns with 10, {many_added:.0f} ns with many",
            many_added / few_added,
            1.5,
        )


def measure_memory(rig):
    live = 1000000
    bare, shim = [
        work(rig, how, "groups", 0, live)[1] - work(rig, how, "groups", 0, 10)[1]
        for how in ("bare", "shim")
    ]
    ledger = work(rig, "shim", "groups", 0, live)[2]
    print_row(
        "bytes for each live object",
        f"resident, of which the mapped ledger is {ledger / live:.0f}",
        (shim - bare) / live,
        256,
    )
    early, late = work(rig, "shim", "groups", 10000), work(rig, "shim", "groups", 10000000)
    print_row(
        "growth over 10 million pairs",
        f"memory {(late[1] - early[1]) // 1024:+} KiB, ledger {late[2] - early[2]:+} bytes",
        (late[1] + late[2]) / (early[1] + early[2]),
        1.02,
    )


def measure(rig):
    rig.compile_work()
    measure_calls(rig)
    measure_empty_job(rig)
    measure_scale(rig)
    measure_memory(rig)
