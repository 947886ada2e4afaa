"""Usage: bench BUILD_FOLDER [NAME...]. Run it through ./dev bench, on an idle machine."""

import pathlib
import sys
import tempfile

import applications
import campaigns
import coverage
import ledgers
import mutations
import overhead
import repeats
from rig import Rig

BENCHMARKS = {
    "shim": overhead.measure,
    "report": ledgers.measure,
    "audit": campaigns.measure_audit,
    "alloc": campaigns.measure_alloc,
}
# These take long, or need large packages.
ON_REQUEST = {
    "applications": applications.measure,
    "coverage": coverage.measure,
    "mutations": mutations.measure,
    "repeats": repeats.measure,
}

for name in sys.argv[2:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(pathlib.Path(sys.argv[1]).resolve(), pathlib.Path(folder))
        (BENCHMARKS | ON_REQUEST)[name](rig)
