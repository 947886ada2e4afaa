"""inject/calls.def against the headers of every Open MPI."""
import pathlib
import re
import subprocess

import pytest

from harness import ROOT
from open_mpis import SOURCE_4, SOURCE_5, conda
from prototypes import declared_functions

BUILDS = {
    "Debian": lambda: pathlib.Path(
        subprocess.check_output(["mpicc", "--showme:incdirs"], text=True).split()[0]
    ),
    **{v: lambda v=v: conda(v).prefix / "include" for v in ["3.1.4", "4.0.5", "4.1.6", "5.0.11"]},
    **{f"source {b.version}": lambda b=b: b.stock.prefix / "include" for b in [SOURCE_4, SOURCE_5]},
}


def table():
    command = [
        "gcc",
        "-E",
        "-P",
        "-xc",
        "-DCALL(name, n, types, ...)=@name n types;",
        ROOT / "inject/calls.def",
    ]
    rows = re.findall(r"@(\w+) (\d+) ([^;]*);", subprocess.check_output(command, text=True))
    return {name: (int(count), re.sub(r'[" ]', "", types)) for name, count, types in rows}


@pytest.mark.parametrize("build", BUILDS)
def test_every_function_with_a_handle_is_listed_with_its_types(build):
    listed, declared = table(), declared_functions(BUILDS[build]())
    # The tool interface only ever returns predefined datatypes, and works without MPI_Init.
    due = {
        name for name, types in declared.items() if types.strip(".") and not name.startswith("MPI_T_")
    }
    assert len(due) > 300 and due - listed.keys() == set()
    assert {n: listed[n] for n in declared if n in listed} == {
        n: (len(t), t) for n, t in declared.items() if n in listed
    }
