"""Times jobs that are alive together and take short turns.

A virtual machine's speed drifts by tens of percent within seconds, so whole launches in turn
cannot resolve a few percent. Each launch also has its own luck with addresses, hence several.
"""
import contextlib
import os
import pathlib
import random
import statistics
import tempfile

LAUNCHES = 21
TURNS = 25


@contextlib.contextmanager
def waiting_job(rig, command):
    """Gives a function that lets the job run its rounds once, and returns their nanoseconds."""
    with contextlib.ExitStack() as stack:
        pipes = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory(dir=rig.folder)))
        for name in ("0", "1", "times"):
            os.mkfifo(pipes / name)
        stack.enter_context(rig.start("timeout", 600, *command, pipes))
        ranks = [stack.enter_context(open(pipes / name, "wb", buffering=0)) for name in "01"]
        times = stack.enter_context(open(pipes / "times"))

        def take_turn():
            for rank in ranks:
                rank.write(b".")
            return float(times.readline())

        yield take_turn


def launch_in_turns(rig, commands, chance):
    """A list of turns, each with the time of every command."""
    order = list(range(len(commands)))
    turns = []
    with contextlib.ExitStack() as stack:
        jobs = [stack.enter_context(waiting_job(rig, command)) for command in commands]
        for _ in range(TURNS):
            chance.shuffle(order)
            times = {index: jobs[index]() for index in order}
            turns.append([times[index] for index in sorted(times)])
    return turns


class Turns:
    def __init__(self, rig, *commands):
        chance = random.Random(1)
        self.launches = [launch_in_turns(rig, commands, chance) for _ in range(LAUNCHES)]

    def by_launch(self, figure):
        return [statistics.median(figure(*turn) for turn in turns) for turns in self.launches]

    def median(self, figure):
        """`figure` gets one turn's times, in the order of the commands."""
        return statistics.median(self.by_launch(figure))

    def quartiles(self, figure):
        first, _, third = statistics.quantiles(self.by_launch(figure))
        return f"{first:.2f}-{third:.2f}"
