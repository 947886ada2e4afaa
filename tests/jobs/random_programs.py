"""Writes random MPI programs from a seed: correct ones, and the same with one planted mistake."""
import dataclasses
import random

# For each type of handle: how to free it, and how to use it.
TYPES = {
    "Comm": ("MPI_Comm_free", "MPI_Comm_size({}, &number)"),
    "Group": ("MPI_Group_free", "MPI_Group_size({}, &number)"),
    "Datatype": ("MPI_Type_free", "MPI_Type_size({}, &number)"),
    "Info": ("MPI_Info_free", "MPI_Info_get_nkeys({}, &number)"),
    "Win": ("MPI_Win_free", "MPI_Win_get_name({}, name, &number)"),
}

# The type that each makes. A type in braces stands for a live handle of that type.
CONSTRUCTORS = [
    ("Comm", "MPI_Comm_dup({Comm}, {new})"),
    ("Comm", "MPI_Comm_split({Comm}, rank % 2, -rank, {new})"),
    ("Comm", "MPI_Comm_split_type({Comm}, MPI_COMM_TYPE_SHARED, 0, {Info}, {new})"),
    ("Comm", "MPI_Comm_idup({Comm}, {new}, &request); MPI_Wait(&request, MPI_STATUS_IGNORE)"),
    ("Comm", "MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &zero, 0, {new})"),
    ("Group", "MPI_Comm_group({Comm}, {new})"),
    ("Group", "MPI_Group_incl({Group}, 1, &zero, {new})"),
    ("Group", "MPI_Group_union({Group}, {Group}, {new})"),
    ("Group", "MPI_Win_get_group({Win}, {new})"),
    ("Datatype", "MPI_Type_contiguous(2, {Datatype}, {new})"),
    ("Datatype", "MPI_Type_dup({Datatype}, {new})"),
    ("Info", "MPI_Info_create({new})"),
    ("Win", "MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, {Comm}, &base, {new})"),
]
PREDEFINED = {"Comm": ["MPI_COMM_WORLD"], "Datatype": ["MPI_INT"], "Info": ["MPI_INFO_NULL"]}

HEAD = """#include <mpi.h>
int main(void) { int rank, size, number, zero = 0; char name[MPI_MAX_OBJECT_NAME]; void *base;
MPI_Request request; MPI_Init(0, 0);
MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Comm_size(MPI_COMM_WORLD, &size);"""


@dataclasses.dataclass
class Handle:
    type: str
    name: str
    made_at: int  # an index into the statements
    freed_at: int = 0


class Program:
    def __init__(self, seed, steps=60):
        self.random = random.Random(seed)
        self.statements = HEAD.split("\n")
        self.handles = []
        for _ in range(steps):
            self.random.choice([self.make, self.make, self.use, self.free])()
        while self.live():
            self.free()
        self.statements.append("return MPI_Finalize(); }")

    def live(self):
        return [handle for handle in self.handles if not handle.freed_at]

    def make(self):
        choices = {
            kind: PREDEFINED.get(kind, []) + [h.name for h in self.live() if h.type == kind]
            for kind in TYPES
        }
        possible = [
            each
            for each in CONSTRUCTORS
            if all(choices[kind] or f"{{{kind}}}" not in each[1] for kind in TYPES)
        ]
        kind, call = self.random.choice(possible)
        name = f"handle{len(self.handles)}"
        arguments = {kind: self.random.choice(names) for kind, names in choices.items() if names}
        self.handles.append(Handle(kind, name, len(self.statements)))
        self.statements.append(f"MPI_{kind} {name}; {call.format(new='&' + name, **arguments)};")

    def use(self):
        if self.live():
            handle = self.random.choice(self.live())
            self.statements.append(TYPES[handle.type][1].format(handle.name) + ";")

    def free(self):
        if self.live():
            handle = self.random.choice(self.live())
            handle.freed_at = len(self.statements)
            self.statements.append(f"{TYPES[handle.type][0]}(&{handle.name});")

    def plant_leak(self):
        """Returns the line to blame, as does the next."""
        handle = self.random.choice(self.handles)
        self.statements[handle.freed_at] = ""
        return handle.made_at + 1

    def plant_use_after_free(self):
        # Another handle to the same group would make the use of this one valid.
        handle = self.random.choice([each for each in self.handles if each.type != "Group"])
        use = TYPES[handle.type][1].format("stale")
        self.statements[
            handle.freed_at
        ] = f"MPI_{handle.type} stale = {handle.name}; {self.statements[handle.freed_at]}"
        self.statements.insert(handle.freed_at + 1, use + ";")
        return handle.freed_at + 2

    @property
    def source(self):
        return "\n".join(self.statements) + "\n"
