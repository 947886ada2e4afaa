"""Checks that the C code keeps to its layers. docs/architecture.md has the picture."""
import collections
import graphlib
import pathlib
import re
import sys
from collections.abc import Iterator
from typing import Optional

MOST_MODULES_IN_A_FOLDER = 15

# The shared layers, from the bottom. A layer is a folder, or a single file.
SHARED = ["common", "integrations/include", "inject"]


def under(folder: str, names: str) -> list[str]:
    return [f"{folder}/{name}" for name in names.split()]


# Each program's own layers, from the bottom. A file may include its own layer, those before it in
# its list, and the shared ones. So no folders can include each other in a ring.
PROGRAMS = [
    [
        *under("preload", "base loader ompi stacks model checks faults"),
        *under("preload/hooks", "objects sites process calls"),
    ],
    ["preload/agent"],
    [*under("audit_workload", "one_host.h cases"), "audit_workload", "audit_workload/reproducer"],
    [
        *under("reports", "support model stored compare render render/page"),
        *under("src", "readers input"),
        *under("src/judge", "evidence findings blame"),
        "src/judge",
        *under("src/engine", "base store watch plan launch fork suites"),
        "src/reproducer",
        *under("src", "engine commands main.c"),
    ],
]

# Patterns that only one layer or file may contain, and the folders in which that is checked.
CONFINED = [
    (r'"COMMFAULT_[A-Z_]+"', "inject/variables.h", ("",)),
    (r'"(\\0)?(ompi|opal|mca)_\w*"', "preload/ompi/", ("preload/", "reports/", "src/judge/", "src/readers/")),
]


def layer_of(path: str) -> Optional[str]:
    layers = [layer for program in PROGRAMS for layer in SHARED + program]
    folder = path.rpartition("/")[0]
    return path if path in layers else folder if folder in layers else None


def may_include(layer: str, other: Optional[str]) -> bool:
    stacks = (SHARED + program for program in PROGRAMS)
    return any(layer in stack and other in stack[: stack.index(layer) + 1] for stack in stacks)


def module_of(path: str) -> str:
    """A header and the source file of the same name are one module."""
    return path.removesuffix(".c").removesuffix(".h")


def problems(sources: dict[str, str]) -> Iterator[str]:
    uses: dict[str, set[str]] = {}
    for path, text in sources.items():
        layer = layer_of(path)
        if not layer:
            yield f"{path}: is in no layer; move it, or add its folder to .ci/layers.py"
            continue
        for included in re.findall(r'^\s*#\s*include\s*"(.*)"', text, re.MULTILINE):
            if not may_include(layer, layer_of(included)):
                yield f"{path}: includes {included}, which is not in {layer} or below it"
            if module_of(included) != module_of(path):
                uses.setdefault(module_of(path), set()).add(module_of(included))
        for pattern, home, folders in CONFINED:
            if path.startswith(folders) and not path.startswith(home) and (found := re.search(pattern, text)):
                yield f"{path}: {found[0]} belongs in {home}"
    modules = collections.Counter(module.rpartition("/")[0] for module in set(map(module_of, sources)))
    for folder, count in modules.items():
        if count > MOST_MODULES_IN_A_FOLDER:
            yield f"{folder}: has {count} modules; split it into folders of one job each"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "These modules include each other: " + " <- ".join(error.args[1])


def main(root: pathlib.Path) -> int:
    folders = {layer.split("/")[0] for program in PROGRAMS for layer in SHARED + program}
    paths = sorted(path for folder in folders for path in (root / folder).rglob("*.[ch]"))
    found = list(problems({str(path.relative_to(root)): path.read_text() for path in paths}))
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
