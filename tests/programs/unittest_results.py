"""Runs a module's tests under unittest, and writes each rank's results to a file of its own."""
import os
import sys
import unittest


def flatten(suite):
    return [test for part in suite for test in (flatten(part) if hasattr(part, "__iter__") else [part])]


suite = unittest.defaultTestLoader.loadTestsFromName(sys.argv[1])
outcomes = {test.id(): "passed" for test in flatten(suite)}
result = suite.run(unittest.TestResult())
for outcome in ["errors", "failures", "skipped"]:
    for test, _ in getattr(result, outcome):
        outcomes[getattr(test, "test_case", test).id()] = outcome
with open(f"rank{os.environ['OMPI_COMM_WORLD_RANK']}.txt", "w") as results:
    results.writelines(f"{outcome} {name}\n" for name, outcome in outcomes.items())
