"""The signatures in preload/ompi/ against Open MPI's headers.

Name further source trees, such as a checkout of main, in OPEN_MPI_SOURCES, separated by colons.
"""
import os
import pathlib
import re
import subprocess

import pytest

from harness import ROOT, unavailable
from open_mpis import SOURCE_4, SOURCE_5

TREES = [SOURCE_4.tree.parent, SOURCE_5.tree.parent]
TREES += [pathlib.Path(tree) for tree in os.environ.get("OPEN_MPI_SOURCES", "").split(":") if tree]
PARAMETERS = r"\(((?:[^()]|\([^()]*\))*)\)"
FUNCTION_IN_PARENTHESES = re.compile(r"\(\*(\w+)\)\s*\([^()]*\)")
DECLARATION = re.compile(rf"(\w+[\s*]+)\b((?:ompi|opal|orte|mca|PMIx)_\w+)\s*{PARAMETERS}\s*;")
TYPEDEF = re.compile(rf"typedef\s+(\w+[\s*]*)\(\s*\*\s*(mca_\w+_fn_t)\s*\)\s*{PARAMETERS}\s*;")


def declarations(text):
    """For each function: whether it returns a pointer, and its parameters."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", " ", text, flags=re.S)
    found = {}
    for result, name, parameters in DECLARATION.findall(text) + TYPEDEF.findall(text):
        if result.strip() not in ("return", "else"):
            parameters = FUNCTION_IN_PARENTHESES.sub(r"*\1", parameters).split(",")
            found[name] = ("*" in result, [each.strip() for each in parameters if each.strip() != "void"])
    return found


def preprocessed(text):
    command = ["gcc", "-E", "-P", "-xc", f"-I{ROOT}", "-"]
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True, timeout=60).stdout


@pytest.fixture(scope="module", params=TREES, ids=lambda tree: "/".join(tree.parts[-2:]))
def theirs(request):
    if not (request.param / "VERSION").exists():
        unavailable(f"{request.param} is absent; ./dev test-full makes it")
    headers = [path for part in ["ompi", "opal", "orte"] for path in (request.param / part).rglob("*.h")]
    headers += request.param.glob("3rd-party/openpmix/include/*.h")
    return declarations("\n".join(path.read_text(errors="replace") for path in sorted(headers)))


def test_no_hook_drops_an_argument_or_misreads_one(theirs):
    keyvals = (
        "#define X(name) int name(void *type, void *a1, void *a2, int *key, void *a4, void *a5, void *a6);"
    )
    ours = declarations(preprocessed(f'#include "preload/ompi/functions.h"\n{keyvals}\nKEYVAL_FUNCTIONS(X)'))
    compared = ours.keys() & theirs.keys()
    assert len(compared) >= 24 and "ompi_errhandler_create" in compared
    for name in compared:
        (our_pointer, our_parameters), (their_pointer, their_parameters) = ours[name], theirs[name]
        assert our_pointer == their_pointer and len(our_parameters) >= len(their_parameters), name
        for index, parameter in enumerate(our_parameters):
            # What the shim itself reads has a name, and has to be the same thing in every release.
            if re.search(r"\*(communicator|parent|request|from|to)$", parameter):
                their_type = their_parameters[index]
                assert re.search(r"comm|request|void", their_type), (name, parameter)
                assert their_type.count("*") >= parameter.count("*"), (name, parameter)


def test_collectives_messages_and_pmix_requests(theirs):
    text = preprocessed('#include "preload/ompi/operations.h"\n#define X(name, ...) @name\nPMIX_FUNCTIONS(X)')
    most = len(declarations(text.replace("operation_function", "ompi_operation"))["ompi_operation"][1])
    rows = re.findall(r'\{ *"(\w+)", *[^,]+, *(\d+), *(\w+)', text.replace('"i" "', '"i'))
    assert len(rows) == 40
    for name, communicator, has_request in rows:
        spellings = [f"mca_coll_base_module_{name}_fn_t", f"mca_pml_base_module_{name}_fn_t"]
        if "agree" in name and spellings[0] not in theirs:
            continue
        _, parameters = next(theirs[spelling] for spelling in spellings if spelling in theirs)
        assert len(parameters) <= most and "ompi_communicator_t" in parameters[int(communicator)], name
        assert has_request == "0" or "request" in parameters[int(communicator) + 1], name
    for name in set(re.findall(r"@ *(\w+)", text)) & theirs.keys():
        assert not theirs[name][0] and len(theirs[name][1]) <= most, name
