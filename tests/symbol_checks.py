"""A job finds the same symbols with the shim as without it, under any Open MPI."""
import re
import subprocess

from harness import ROOT, summary

LINKED, NOT_LINKED = "-Wl,--no-as-needed", "-Wl,--as-needed"


def hooked_names():
    expand = ["gcc", "-E", "-P", "-xc", "-DCALL(name, ...)=name", ROOT / "inject/calls.def"]
    calls = subprocess.check_output(expand, text=True).split()
    headers = "".join((ROOT / "preload/ompi" / name).read_text() for name in ["functions.h", "operations.h"])
    internal = re.findall(r"\b(?:ompi|opal|orte|mca|PMIx)_\w+", headers)
    assert len(calls) > 400 and len(internal) > 40
    return [*calls, *("P" + name for name in calls), *internal, "OPAL_MCA_PMIX3X_PMIx_Get"]


def check_symbols(user, launch, program, library, scope, env=None):
    """`launch` puts a launcher before the program's words. The program forgets one communicator."""
    user.write("names", "\n".join(hooked_names()))
    job = launch(program, "names", library, scope)
    bare = user.shell(*job, env=env)
    assert "library PMPI_Comm_dup\n" in bare.stdout and "library MPI_Isend_c\n" not in bare.stdout, bare
    result = user.run(job, env=env)
    assert result.out.startswith(bare.stdout + "1 defect"), result
    assert summary(result.findings) == ["leak:communicator"]
    return bare.stdout
