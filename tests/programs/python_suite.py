"""A suite for pytest. The tests whose names begin with test_loses are the ones to fail."""
import atexit

import pytest
from mpi4py import MPI

until_exit = []


def duplicate():
    return MPI.COMM_WORLD.Dup()  # mark: duplicate


def free_all(communicators):
    while communicators:
        communicators.pop().Free()


atexit.register(free_all, until_exit)


@pytest.fixture(scope="module")
def shared():
    copy = duplicate()
    yield copy
    copy.Free()


@pytest.fixture(scope="session")
def factory():
    made = []
    yield lambda: made.append(duplicate()) or made[-1]
    free_all(made)


@pytest.fixture
def own():
    copy = duplicate()
    yield copy
    copy.Free()


@pytest.fixture
def forgotten():
    return duplicate()


def test_fixtures(shared, factory, own):
    for communicator in (shared, factory(), own):
        assert communicator.allreduce(1) == communicator.size


def test_the_cache_of_mpi4py():
    assert MPI.COMM_WORLD.allreduce(1) == MPI.COMM_WORLD.size


def test_loses_by_helper():
    duplicate().Barrier()  # mark: by_helper


@pytest.mark.parametrize("case", ["a b", "ü"])
def test_loses_twice(case):
    duplicate().allreduce(case)


def test_loses_by_fixture(forgotten):
    forgotten.Barrier()


def test_freed_at_exit():
    until_exit.append(duplicate())


class TestInClass:
    def test_loses_in_instance(self):
        self.copy = duplicate()
