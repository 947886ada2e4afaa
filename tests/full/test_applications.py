"""Debian's builds of real programs give the same results under the shim, and no false alarm."""
import pathlib
import re
import shutil

from harness import mpirun

MELT = """
units lj
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 4711 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
thermo 25
run 100
"""


def packaged_file(user, package, pattern):
    return next(
        path
        for path in user.shell("dpkg", "-L", package).stdout.split()
        if re.search(pattern, path)
    )


def results_bare_and_observed(user, job, pattern):
    bare = user.shell(*job).stdout
    observed = user.run(job)
    observed.assert_clean()
    return [re.findall(pattern, text, re.M) for text in (bare, observed.out)]


def test_lammps(user):
    user.write("melt.in", MELT)
    bare, observed = results_bare_and_observed(
        user, mpirun(4, "lmp", "-in", "melt.in"), r"^ +\d+( +[-.\d]+){5} *$"
    )
    assert bare == observed and len(bare) == 5


def test_scalapack(user):
    shutil.copy(packaged_file(user, "scalapack-mpi-test", "/LU.dat$"), user.folder)
    job = mpirun(4, packaged_file(user, "scalapack-mpi-test", "openmpi.*/xdlu$"))
    bare, observed = results_bare_and_observed(user, job, r"^WALL((?: +\d+){7}).* (PASSED|FAILED)")
    assert bare == observed and len(bare) > 200


def test_hpcc(user):
    example = pathlib.Path(packaged_file(user, "hpcc", "hpccinf.txt$")).read_text()
    user.write("hpccinf.txt", re.sub(r"^1000 ", "200 ", example, flags=re.M))
    user.run(mpirun(4, "hpcc")).assert_clean()
    assert "Success=1" in (user.folder / "hpccoutf.txt").read_text()
