"""Sweeps of the error handling of Debian's PETSc, HDF5 and Boost.MPI."""
import re

from harness import mpirun
from library_programs import EXCHANGE, SOLVE, STORE


def build(user, name, text, flags):
    user.write(name, text)
    compiler = "mpicxx" if name.endswith(".cpp") else "mpicc"
    built = user.shell("sh", "-c", f"{compiler} -g {name} {flags} -o app")
    assert built.returncode == 0, built.stderr


def sweep(user, *flags):
    return user.commfault("sweep", "--sites", "mpi_call", "-j", 2, *flags, "--", *mpirun(2, "./app"))


def ignored(result):
    return [each for each in result.findings + result.report["warnings"] if each["kind"] == "swallowed-error"]


def test_petsc_needs_few_launches_and_is_followed_though_it_catches_every_signal(user):
    build(user, "solve.c", SOLVE, "$(pkg-config --cflags --libs petsc)")
    planned, every = (
        int(re.search(r"(\d+) fault points", sweep(user, "--dry-run", *flags).out)[1])
        for flags in ([], ["--calls", "MPI_?*"])
    )
    assert planned < every / 4
    result = sweep(user, "--calls", "MPI_Waitall,MPI_Startall")
    assert len(result.scenarios) > 5 and ignored(result) == [], result
    assert not any("Ignored errors" in limit for limit in result.report["limits"])


def test_hdf5_ignores_the_error_of_one_free(user):
    build(user, "store.c", STORE, "$(pkg-config --cflags --libs hdf5-openmpi)")
    places = {(each["call"], each["stack"][0]["function"]) for each in ignored(sweep(user))}
    assert places == {("MPI_Comm_free", "H5FD_mpi_comm_info_free")}


def test_boost_throws_every_error(user):
    build(user, "exchange.cpp", EXCHANGE, "-DNDEBUG -lboost_mpi -lboost_serialization")
    result = sweep(user)
    assert len(result.scenarios) > 20 and ignored(result) == [], result
