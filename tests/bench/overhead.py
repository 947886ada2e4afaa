"""The shim's cost, beside the bare job and Valgrind."""

import shutil
import statistics

from rig import print_row
from turns import Turns

LAUNCH = ["mpirun", "--mca", "btl", "self,vader", "-n", 2]
ROUNDS = {"communicators": 400, "burst": 400, "groups": 15000, "blocking": 10000, "nonblocking": 10000}
ROUNDS |= {"from_1": 1, "from_8": 1, "from_1000": 1, "datatypes": 5000, "blocks": 2, "threads": 1}


def command(rig, how, name, live=0, rounds=None):
    front = {
        "bare": [],
        "shim": rig.preload("out"),
        "valgrind": ["valgrind", "-q", "--log-file=/dev/null"],
    }[how]
    return [*LAUNCH, *front, "./work", name, rounds or ROUNDS[name], live]


def work(rig, *arguments, **options):
    """Returns nanoseconds for each round, and rank 0's bytes of memory and of ledger."""
    shutil.rmtree(rig.folder / "out", ignore_errors=True)
    process = rig.run(*command(rig, *arguments, **options))[0]
    process.check_returncode()
    nanoseconds, kibibytes = process.stdout.split()
    return (
        float(nanoseconds),
        int(kibibytes) * 1024,
        max((p.stat().st_size for p in rig.folder.glob("out/*")), default=0),
    )


def measure_call(rig, subject, name, target):
    """A second bare job shows what the method makes of no difference."""
    turns = Turns(rig, *[command(rig, how, name) for how in ("bare", "shim", "bare")])
    bare = turns.median(lambda bare, shim, twin: bare)
    print_row(
        subject,
        f"bare {bare:.0f} ns, quartiles {turns.quartiles(lambda bare, shim, twin: shim / bare)}, "
        f"twin {turns.median(lambda bare, shim, twin: twin / bare):.2f}, "
        f"Valgrind {work(rig, 'valgrind', name)[0] / bare:.0f}",
        turns.median(lambda bare, shim, twin: shim / bare),
        target,
    )


def measure_lines(rig):
    turns = Turns(rig, *[command(rig, "shim", f"from_{lines}") for lines in (1, 8, 1000)])
    for index, lines in [(1, "8"), (2, "1,000")]:

        def ratio(*times):
            return times[index] / times[0]

        print_row(
            f"the same from {lines} lines, against one",
            f"quartiles {turns.quartiles(ratio)}",
            turns.median(ratio),
            1.1,
        )


def measure_scopes(rig):
    few, many = [
        min(work(rig, "shim", "scopes", rounds=count)[0] * count for _ in range(5)) for count in (1000, 10000)
    ]
    print_row("10,000 scopes, against 1,000", f"{few / 1e6:.2f} ms and {many / 1e6:.2f} ms", many / few, 12)


def measure_stacks(rig):
    """Each of the 1,000 lines has two calls."""

    def added(how):
        one, many = [
            statistics.median(work(rig, how, name, rounds=3)[1] for _ in range(5))
            for name in ("from_1", "from_1000")
        ]
        return many - one

    print_row(
        "bytes for each distinct stack",
        "resident, with the ledger",
        (added("shim") - added("bare")) / 2000,
        1024,
    )


def measure_empty_job(rig):
    job = [*LAUNCH, "./work"]
    turns = [(rig.run(*job)[1], rig.run("commfault", "run", "--", *job)[1]) for _ in range(21)]
    bare, shim = map(statistics.median, zip(*turns))
    print_row(
        "an empty job through commfault run",
        f"bare {bare * 1000:.0f} ms, shim {shim * 1000:.0f} ms",
        shim / bare,
        1.3,
    )


def measure_scale(rig, subject, name, many):
    turns = Turns(rig, *[command(rig, how, name, live) for live in (10, many) for how in ("bare", "shim")])
    few_added = turns.median(lambda *times: times[1] - times[0])
    many_added = turns.median(lambda *times: times[3] - times[2])
    print_row(
        f"added cost {subject}",
        f"{few_added:.0f} ns with 10, {many_added:.0f} ns with many",
        many_added / few_added,
        1.5,
    )


def measure_memory(rig):
    live = 1000000
    bare, shim = [
        work(rig, how, "groups", live)[1] - work(rig, how, "groups", 10)[1] for how in ("bare", "shim")
    ]
    ledger = work(rig, "shim", "groups", live)[2]
    print_row(
        "bytes for each live object",
        f"resident, of which the mapped ledger is {ledger / live:.0f}",
        (shim - bare) / live,
        256,
    )
    early, late = [work(rig, "shim", "groups", rounds=rounds) for rounds in (10000, 10000000)]
    print_row(
        "growth over 10 million pairs",
        f"memory {(late[1] - early[1]) // 1024:+} KiB, ledger {late[2] - early[2]:+} bytes",
        (late[1] + late[2]) / (early[1] + early[2]),
        1.02,
    )


def measure(rig):
    rig.compile_work()
    measure_call(rig, "MPI_Comm_dup + free", "communicators", 1.2)
    measure_lines(rig)
    measure_call(rig, "MPI_Group_incl + free", "groups", 3)
    measure_call(rig, "8-byte round trip, blocking", "blocking", 1.02)
    measure_call(rig, "the same, non-blocking", "nonblocking", 1.08)
    measure_call(rig, "a datatype made, committed and freed", "datatypes", 2)
    measure_call(rig, "100,000 times malloc + free", "blocks", 1.1)
    measure_call(rig, "the same on each of 8 threads", "threads", 1.1)
    measure_scopes(rig)
    measure_stacks(rig)
    measure_empty_job(rig)
    measure_scale(rig, "with 1,000,000 live groups", "groups", 1000000)
    measure_scale(rig, "with 30,000 live communicators", "communicators", 30000)
    measure_scale(rig, "after 100,000 requests", "burst", 100000)
    measure_memory(rig)
