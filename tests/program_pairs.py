"""Seeded pairs of small projects with known leaks, and one edit between them."""
import copy
import dataclasses
import random

EDITS = ["fix", "add", "swap", "move", "rename", "new test", "shared"]

# How each kind of handle is declared, made and freed.
HANDLES = [
    ("MPI_Comm", "MPI_Comm_dup(MPI_COMM_SELF, &{})", "MPI_Comm_free(&{})"),
    ("MPI_Comm", "MPI_Comm_dup(MPI_COMM_SELF, &{})", "MPI_Comm_free(&{})"),
    ("MPI_Comm", "MPI_Comm_split(MPI_COMM_SELF, 0, 0, &{})", "MPI_Comm_free(&{})"),
    ("MPI_Info", "MPI_Info_create(&{})", "MPI_Info_free(&{})"),
]


@dataclasses.dataclass
class Block:
    """Makes one handle. Variables are often reused, so that many lines have the same text."""

    number: int
    handle: tuple
    variable: str
    passes: int
    leaks: bool
    padding: int = 0


@dataclasses.dataclass
class Project:
    files: dict  # of the library: for each name, the blocks of each function
    tests: dict  # for each name, the functions that it calls
    is_shared: bool

    def blocks(self):
        return [
            block for functions in self.files.values() for blocks in functions.values() for block in blocks
        ]

    def source(self, name):
        """Returns the text, and the line at which each block makes its handle."""
        lines, places = ["#include <mpi.h>", "extern int work;"], {}
        for function, blocks in self.files[name].items():
            lines += ["", f"void {function}(void)", "{"]
            for block in blocks:
                kind, make, free = block.handle
                lines += ["    /* a remark */", f"    work -= {block.number};"] * block.padding
                lines += [
                    f"    for (int pass = 0; pass < {block.passes}; pass++) {{",
                    f"        {kind} {block.variable};",
                ]
                lines.append(f"        {make.format(block.variable)};")
                places[block.number] = (name, len(lines))
                lines.append(f"        work += {block.number};")
                lines += [f"        {free.format(block.variable)};"] * (not block.leaks) + ["    }"]
            lines.append("}")
        return "\n".join(lines) + "\n", places

    def leaks(self):
        places = {number: place for name in self.files for number, place in self.source(name)[1].items()}
        return {block.number: places[block.number] for block in self.blocks() if block.leaks}

    def main(self):
        called = sorted({function for functions in self.tests.values() for function in functions})
        lines = [
            "#include <commfault.h>",
            "#include <mpi.h>",
            "int work;",
            *(f"void {f}(void);" for f in called),
        ]
        lines += ["int main(int argc, char **argv)", "{", "    MPI_Init(&argc, &argv);"]
        for test, functions in self.tests.items():
            lines += [
                f'    commfault_begin("{test}");',
                *(f"    {f}();" for f in functions),
                "    commfault_end();",
            ]
        return "\n".join([*lines, "    return MPI_Finalize();", "}", ""])

    def build(self, user):
        for stale in user.folder.glob("*.c"):
            stale.unlink()
        for name in self.files:
            user.write(name, self.source(name)[0])
        user.write("driver.c", self.main())
        library = list(self.files)
        if self.is_shared:
            user.shell("mpicc", "-g", "-shared", "-fPIC", *library, "-o", "libsolver.so")
            library = [user.folder / "libsolver.so"]
        built = user.shell(
            "mpicc", "-g", f"-I{user.prefix}/include", "driver.c", *library, "-ldl", "-o", "driver"
        )
        assert built.returncode == 0, built.stderr


def random_project(chance):
    numbers, files = iter(range(1, 100)), {}
    for file in range(chance.randint(1, 2)):
        files[f"part{file}.c"] = {
            f"step_{file}_{function}": [
                Block(
                    next(numbers),
                    chance.choice(HANDLES),
                    chance.choice("aab"),
                    chance.choice([1, 1, 3]),
                    False,
                )
                for _ in range(chance.randint(2, 3))
            ]
            for function in range(chance.randint(2, 3))
        }
    functions = [function for functions in files.values() for function in functions]
    project = Project(files, {"first": functions[::2], "second": functions[1::2]}, chance.random() < 0.3)
    for block in chance.sample(project.blocks(), chance.randint(1, 3)):
        block.leaks = True
    return project


def move(project, chance):
    for block in project.blocks():
        block.padding = chance.choice([0, 0, 1, 4])
    for name, functions in project.files.items():
        project.files[name] = dict(chance.sample(list(functions.items()), len(functions)))


def rename(project, chance):
    what = chance.choice(["functions", "files", "both"])
    if what != "files":
        project.files = {
            n: {f"new_{f}": blocks for f, blocks in each.items()} for n, each in project.files.items()
        }
        project.tests = {test: [f"new_{f}" for f in functions] for test, functions in project.tests.items()}
    if what != "functions":
        project.files = {f"new_{name}": functions for name, functions in project.files.items()}


def random_pair(seed):
    chance, edit = random.Random(seed), EDITS[seed % len(EDITS)]
    before = random_project(chance)
    before.is_shared &= edit != "shared"
    after = copy.deepcopy(before)
    leaking = chance.choice([block for block in after.blocks() if block.leaks])
    tidy = chance.choice([block for block in after.blocks() if not block.leaks])
    leaking.leaks, tidy.leaks = edit not in ["fix", "swap"], edit in ["add", "swap"]
    if edit in ["move", "rename"]:
        (move if edit == "move" else rename)(after, chance)
    if edit == "new test":
        after.tests = {"added": after.tests["first"] + after.tests["second"], **after.tests}
    after.is_shared |= edit == "shared"
    return before, after


def check_pair(user, seed):
    """Even seeds compare with the small baseline, and odd ones with report.json."""
    before, after = random_pair(seed)
    job = ["mpirun", "--mca", "btl", "self", "-n", 1, "./driver"]
    before.build(user)
    user.run(job, "--write-baseline", "baseline.json", output="before")
    after.build(user)
    result = user.run(job, "--baseline", "before/report.json" if seed % 2 else "baseline.json")
    old, new = before.leaks(), after.leaks()
    expected = [("unchanged" if number in old else "new", *place) for number, place in new.items()]
    expected += [("fixed", *place) for number, place in old.items() if number not in new]
    found = [
        (d["change"], d["file"], d["line"]) for d in result.defects + result.report.get("gone_defects", [])
    ]
    assert (result.status, sorted(found)) == (int(bool(new.keys() - old.keys())), sorted(expected)), result
