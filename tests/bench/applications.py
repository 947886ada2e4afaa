"""Whole runs of Debian's LAMMPS and PETSc, bare and with the shim."""

import glob
import statistics

from overhead import LAUNCH
from rig import print_row

PAIRS = 11
MELT = """
lattice fcc 0.8442
region box block 0 14 0 14 0 14
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 4711 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 1000
"""
SOLVE = """
from petsc4py import PETSc

size = 30000
matrix = PETSc.Mat().createAIJ([size, size], nnz=(3, 1))
for row in range(*matrix.getOwnershipRange()):
    columns = [column for column in (row - 1, row, row + 1) if 0 <= column < size]
    matrix.setValues(row, columns, [2.0 if column == row else -1.0 for column in columns])
matrix.assemble()
solution, load = matrix.createVecs()
load.set(1.0)
solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setType("cg")
solver.getPC().setType("jacobi")
solver.setTolerances(max_it=size, divtol=1e30)
solver.solve(load, solution)
assert solver.converged
"""


def measure_application(rig, subject, *words):
    def seconds(*front):
        process, taken = rig.run(*LAUNCH, *front, *words)
        assert process.returncode == 0, process.stderr
        return taken

    pairs = [(seconds(), seconds(*rig.preload("out"))) for _ in range(PAIRS)]
    first, median, third = statistics.quantiles(shim / bare for bare, shim in pairs)
    bare = statistics.median(bare for bare, _ in pairs)
    print_row(subject, f"bare {bare:.2f} s, quartiles {first:.2f}-{third:.2f}", median, 1.02)


def measure(rig):
    (rig.folder / "melt.in").write_text(MELT)
    (rig.folder / "solve.py").write_text(SOLVE)
    (rig.environment["PYTHONPATH"],) = glob.glob("/usr/lib/petscdir/petsc*/*-real/lib/python3/dist-packages")
    measure_application(rig, "LAMMPS, a whole run", "lmp", "-in", "melt.in")
    measure_application(rig, "a PETSc solve, a whole run", "/usr/bin/python3", "solve.py")
