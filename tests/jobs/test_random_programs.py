"""Set RANDOM_PROGRAMS to try more seeds."""
import os

import pytest

from harness import mpirun
from random_programs import Program

SEEDS = range(int(os.environ.get("RANDOM_PROGRAMS", 8)))


def run(user, program):
    user.write("random.c", program.source)
    built = user.shell("mpicc", "-g", "random.c", "-o", "random")
    assert built.returncode == 0, built.stderr
    return user.run(mpirun(3, "./random"))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_correct_program_is_clean(user, seed):
    run(user, Program(seed)).assert_clean()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "plant, kinds",
    [(Program.plant_leak, ["leak", "ref-leak"]), (Program.plant_use_after_free, ["use-after-free"])],
)
def test_a_planted_mistake_is_one_defect_at_its_line(user, seed, plant, kinds):
    program = Program(seed)
    line = plant(program)
    defect = run(user, program).defect
    assert defect["kind"] in kinds and (defect["owner"], defect["line"]) == ("application", line)
