"""Other people's suites pass, fail and skip the same tests under commfault as without it.

CI runs a sample of them. `./dev differential` runs them all.
"""
from xml.etree import ElementTree

import pytest

import mpich_suite
from harness import CACHE, PROGRAMS, unavailable
from open_mpis import DEBIAN, OpenMpi, conda

SECONDS = 40
TIMED_OUT = (124, 137, -9)
MPI4PY_TESTS = CACHE / "mpi4py-source/test"
MPI4PY_SAMPLE = ["test_comm", "test_p2p_obj_matched", "test_request", "test_group"]
PYTHONS = {"4.1.4": DEBIAN, "5.0.11": CACHE / "python-3.14"}
# They really use a datatype that they have freed, so what they do next is undefined.
MPICH_MISTAKES = {f"datatype/{name}": "use-after-free" for name in ["indexed_misc", "indexed_misc_oldapi"]}


def run_bare(user, job, env):
    """Returns whether it succeeded, and its output."""
    process = user.shell("timeout", "--kill-after", 5, SECONDS, *job, env=env)
    if process.returncode in TIMED_OUT:
        raise TimeoutError
    return process.returncode == 0, process.stdout


def run_observed(user, job, env, starts_mpi=True):
    """These suites do not free all that they make, so leaks are set aside. Other findings are not."""
    user.write("leaks.yaml", "- {reason: not under test, kind: '*leak'}")
    result = user.run(job, "--suppressions", "leaks.yaml", "--timeout", 3 * SECONDS, env=env)
    assert bool(list(user.folder.glob("commfault-out/**/*.ledger"))) == starts_mpi, result
    if not starts_mpi:  # without a ledger, only the note has the launcher's status
        return result.scenario["note"].endswith(" 0."), result.out
    if any(finding["kind"] == "hang" for finding in result.findings):
        raise TimeoutError
    succeeded = all(scenario["ending"]["status"] == 0 for scenario in result.scenarios.values())
    if succeeded:
        assert not [f for f in result.findings if f["owner"] == "application"], result
    return succeeded, result.out


NEVER_ENDS = {("ends", False)}


def result_of(run):
    try:
        return run()
    except TimeoutError:
        return NEVER_ENDS


def assert_same(bare, observed, name):
    """A few tests race by themselves. A result is the shim's doing if no bare run gives it."""
    expected = result_of(bare)
    if expected == NEVER_ENDS:
        print(f"{name} is not compared: it takes over {SECONDS} s without commfault")
        return expected
    got = result_of(observed)
    assert got == expected or any(result_of(bare) == got for _ in range(3)), (name, got ^ expected)
    return expected


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    return mpich_suite.Builder(tmp_path_factory.mktemp("mpich"))


@pytest.mark.parametrize("folder", mpich_suite.FOLDERS)
@pytest.mark.parametrize("version", ["4.1.4", "5.0.11"])
def test_mpich(user, builder, is_whole, version, folder):
    mpi = OpenMpi(DEBIAN) if version == "4.1.4" else conda(version)
    passed = []
    for case in mpich_suite.cases(folder):
        if passed and not is_whole:
            break
        if (case.is_long and not is_whole) or not (program := builder.program(case)):
            continue
        job = mpi.job(case.ranks, program, *case.arguments)
        if case.name in MPICH_MISTAKES:
            assert user.run(job, env=mpi.env).defects[0]["kind"] == MPICH_MISTAKES[case.name]
            continue

        def verdict(succeeded, output):
            return {("succeeded", succeeded), ("no errors", " No Errors" in output)}

        expected = assert_same(
            lambda: verdict(*run_bare(user, job, mpi.env)),
            lambda: verdict(*run_observed(user, job, mpi.env)),
            case.name,
        )
        passed += [case.name] * (("succeeded", True) in expected)
    print(f"{len(passed)} programs pass")
    assert passed


def mpi4py_results(folder):
    """Reads and removes what the ranks have written."""
    found = set()
    for path in folder.glob("rank*"):
        if path.suffix == ".txt":
            found |= {(path.stem, *line.split(" ", 1)) for line in path.read_text().splitlines()}
        else:
            for case in ElementTree.parse(path).iter("testcase"):
                outcome = "+".join(sorted({child.tag for child in case})) or "passed"
                found.add((path.stem, outcome, f"{case.get('classname')}.{case.get('name')}"))
        path.unlink()
    return found


def pytest_generate_tests(metafunc):
    if "module" in metafunc.fixturenames:
        every = sorted(path.stem for path in MPI4PY_TESTS.glob("test_*.py"))
        metafunc.parametrize("module", every if metafunc.config.getoption("whole") else MPI4PY_SAMPLE)


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
@pytest.mark.parametrize("version", PYTHONS)
def test_mpi4py(user, version, runner, module):
    if not MPI4PY_TESTS.exists():
        unavailable(f"{MPI4PY_TESTS} is absent; ./dev test-full makes it")
    mpi = OpenMpi(PYTHONS[version])
    words = {
        "unittest": [PROGRAMS / "unittest_results.py", module],
        "pytest": ["-m", "pytest", "-qq", "--tb=no", "-p", "no:cacheprovider", f"--rootdir={MPI4PY_TESTS}"]
        + ["-c", "/dev/null", "--junitxml=rank$OMPI_COMM_WORLD_RANK.xml", MPI4PY_TESTS / f"{module}.py"],
    }[runner]
    job = mpi.job(2, mpi.prefix / "bin/python3", *words)
    env = {**mpi.env, "PYTHONPATH": str(MPI4PY_TESTS)}
    # Without MPI's last barrier, the first rank to fail would have the other killed before it reports.
    if module == "test_toplevel":
        env["OMPI_MCA_orte_abort_on_non_zero_status"] = "0"

    def results(succeeded, _):
        return mpi4py_results(user.folder) | {("launch", succeeded)}

    expected = assert_same(
        lambda: results(*run_bare(user, job, env)),
        lambda: results(*run_observed(user, job, env, starts_mpi=module != "test_toplevel")),
        module,
    )
    passed = [result for result in expected if result[:2] == ("rank0", "passed")]
    print(f"{len(passed)} tests pass")
    assert passed or module not in MPI4PY_SAMPLE


@pytest.mark.parametrize("version", ["4.1.4", "5.0.11"])
def test_threads_that_make_and_free_objects_and_memory(user, program, is_whole, version):
    mpi = OpenMpi(DEBIAN) if version == "4.1.4" else conda(version)
    for seed in range(20 if is_whole else 2):
        job = mpi.job(1, "--bind-to", "none", program("bystander.c"), "stress", seed)
        user.run(job, env=mpi.env).assert_clean()
