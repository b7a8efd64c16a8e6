"""The interpreter's state: types, variables, work-items, and the steps that they leave."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

Id = tuple[int, int, int]


class Gap(Enum):
    UNASSIGNED = "unassigned"
    # It depends on the order of atomics.
    UNORDERED = "unordered"


@dataclass(frozen=True)
class Scalar:
    """All arithmetic is on `uint`, so a type says how it converts from and to that."""

    name: str
    store_text: str
    store: Callable[[int], float]
    load_text: str = "(uint){}"
    load: Callable[[Any], int] = lambda it: int(it) % 2**32


def signed(bits: int) -> Callable[[int], int]:
    half = 1 << bits - 1
    return lambda it: (it + half) % (2 * half) - half


UINT = Scalar("uint", "{}", lambda it: it, "{}")
SHORT = Scalar("short", "(short){}", signed(16))
ULONG = Scalar("ulong", "{} * 0x100000001ul", lambda it: it * 0x100000001)
# Quarters, so that no device rounds.
FLOAT = Scalar(
    "float",
    "{} % 1024u * 0.25f",
    lambda it: it % 1024 / 4,
    "(uint)({} * 4)",
    lambda it: int(it * 4),
)


@dataclass(frozen=True)
class Shape:
    name: str
    # What leads to each number in it, such as `.v.x`.
    leaves: tuple[tuple[str, Scalar], ...]
    initializer: str = "{}"
    is_array: bool = False

    def declare(self, name: str) -> str:
        return f"{self.name} {name}" + f"[{len(self.leaves)}]" * self.is_array


def scalar(of: Scalar) -> Shape:
    return Shape(of.name, (("", of),))


def array(length: int, of: Scalar = UINT) -> Shape:
    leaves = tuple((f"[{index}]", of) for index in range(length))
    return Shape(of.name, leaves, "{{" + ", ".join(["{}"] * length) + "}}", True)


NUMBER = scalar(UINT)
VECTOR = Shape(
    "uint4", tuple((f".{lane}", UINT) for lane in "xyzw"), "(uint4)({}, {}, {}, {})"
)
RECORD_TYPE = "typedef struct { short tag; uint2 v; float w[2]; } Record;"
RECORD = Shape(
    "Record",
    (
        (".tag", SHORT),
        (".v.x", UINT),
        (".v.y", UINT),
        (".w[0]", FLOAT),
        (".w[1]", FLOAT),
    ),
    "{{{}, (uint2)({}, {}), {{{}, {}}}}}",
)
SHAPES = [
    *[NUMBER] * 4,
    *map(scalar, [Scalar("int", "(int){}", signed(32)), SHORT, ULONG, FLOAT]),
    *[VECTOR, RECORD, array(3)] * 2,
]


@dataclass(frozen=True, eq=False)
class Variable:
    """Nothing recurses, so each declaration has one instance at most."""

    name: str
    shape: Shape
    # It holds the address of something with that shape.
    is_pointer: bool = False
    is_argument: bool = False
    is_fixed: bool = False
    # Global or local memory.
    is_shared: bool = False


# The global, local and group ids.
IDS = Variable("", array(9))

Cells = dict[Variable, tuple[Any, ...]]
Address = tuple[Variable, int]


@dataclass(frozen=True)
class Scope:
    # Outermost first, also those that are hidden.
    variables: tuple[Variable, ...] = ()
    # The kernel never reads these, which may not have been assigned.
    doubtful: frozenset[Variable] = frozenset()

    def plus(self, *more: Variable, is_doubtful: bool = False) -> "Scope":
        doubtful = self.doubtful.union(more if is_doubtful else [])
        return Scope((*self.variables, *more), doubtful)

    def visible(self) -> list[Variable]:
        return list({it.name: it for it in self.variables}.values())


@dataclass(frozen=True, eq=False)
class Site:
    """Where a step can be."""

    function: str
    line: int
    scope: Scope


@dataclass(frozen=True)
class Frame:
    site: Site
    # Which call it is.
    serial: int


@dataclass(frozen=True)
class Step:
    # Outermost first.
    frames: tuple[Frame, ...]
    cells: Cells
    barriers: int
    # A call has just come back into this statement, with this result if it has one.
    returned: tuple[int, ...] | None

    @property
    def site(self) -> Site:
        return self.frames[-1].site


@dataclass(eq=False)
class Item:
    """A work-item. It sees the group's memory as of its last barrier, and its own writes."""

    ids: tuple[int, ...]
    group_memory: Cells
    cells: Cells = field(default_factory=dict)
    callers: tuple[Frame, ...] = ()
    serial: int = 0
    barriers: int = 0
    steps: list[Step] = field(default_factory=list)

    def step(self, site: Site, returned: tuple[int, ...] | None = None) -> None:
        frames = (*self.callers, Frame(site, self.serial))
        self.steps.append(Step(frames, dict(self.cells), self.barriers, returned))

    def write(self, address: Address, value: object) -> None:
        put(self.cells, address, value)
        if address[0].is_shared:
            put(self.group_memory, address, value)


def put(cells: Cells, address: Address, value: object) -> None:
    variable, index = address
    old = cells[variable]
    cells[variable] = (*old[:index], value, *old[index + 1 :])


# It pauses at each barrier. Its result is the jump that leaves it, or what is returned.
Running = Generator[None, None, str | int | None]
Run = Callable[[Item], Running]


def run_group(body: Run, items: list[Item]) -> None:
    """The kernels have no races, so the work-items can take turns between barriers."""
    runs, ended = [body(item) for item in items], object()
    while True:
        for item in items:
            item.cells.update(item.group_memory)
        paused = {next(run, ended) is not ended for run in runs}
        assert len(paused) == 1, "the generator made a divergent barrier"
        if paused == {False}:
            return
