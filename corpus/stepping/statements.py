"""Random statements without control flow. Each is written to the source, and gives its `Run`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from random import Random

from .expressions import MASK, SWIZZLES, Expressions, Number, Place, leaf
from .machine import (
    NUMBER,
    SHAPES,
    UINT,
    VECTOR,
    Cells,
    Gap,
    Item,
    Run,
    Running,
    Scope,
    Shape,
    Site,
    Variable,
    put,
)

SWAP = "#define SWAP(a, b) do { uint held = a; a = b; b = held; } while (0)"
ATOMICS: dict[str, Callable[[int, int], int]] = {
    "atomic_add": lambda old, value: (old + value) & MASK,
    "atomic_sub": lambda old, value: (old - value) & MASK,
}


@dataclass(frozen=True)
class Context:
    function: str
    scope: Scope
    # The jumps that may stand here, with `return` for any return.
    jumps: tuple[str, ...] = ()
    has_result: bool = False
    depth: int = 0
    # What can be done to global and local memory here without a race.
    reads: tuple[Place, ...] = ()
    writes: tuple[Place, ...] = ()
    counters: tuple[Place, ...] = ()

    def plus(self, *more: Variable, is_doubtful: bool = False) -> "Context":
        return replace(self, scope=self.scope.plus(*more, is_doubtful=is_doubtful))

    def allowing(self, *jumps: str) -> "Context":
        return replace(self, jumps=(*self.jumps, *jumps))


def plain(action: Callable[[Item], str | int | None]) -> Run:
    """For what meets no barrier."""

    def run(it: Item) -> Running:
        yield from ()
        return action(it)

    return run


def sequence(runs: list[Run]) -> Run:
    def run(it: Item) -> Running:
        for part in runs:
            if (jump := (yield from part(it))) is not None:
                return jump
        return None

    return run


class Statements:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.lines: list[str] = []
        self.sites: list[Site] = []
        self.is_joining = False
        self.indent = 0
        self.names = 0

    def write(self, text: str) -> None:
        self.indent -= text.startswith("}")
        if self.is_joining:
            self.lines[-1] += f"{text} "
        else:
            self.lines.append("    " * self.indent + text)
        self.indent += text.endswith("{")

    @contextmanager
    def one_line(self) -> Iterator[None]:
        self.write("")
        was, self.is_joining = self.is_joining, True
        yield
        self.is_joining = was

    def site(self, at: Context, text: str | None = None) -> Site:
        """On the last line, after `text` is written."""
        if text is not None:
            self.write(text)
        self.sites.append(Site(at.function, len(self.lines), at.scope))
        return self.sites[-1]

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def expressions(self, at: Context) -> Expressions:
        return Expressions(self.random, at.scope, at.reads)

    def statement(
        self, at: Context, text: str | None, action: Callable[[Item], str | int | None]
    ) -> Run:
        site = self.site(at, text)

        def step_and_act(it: Item) -> str | int | None:
            it.step(site)
            return action(it)

        return plain(step_and_act)

    def assign(self, at: Context, place: Place, number: Number) -> Run:
        scalar = place.scalar
        return self.statement(
            at,
            f"{place.text} = {scalar.store_text.format(number.text)};",
            lambda it: it.write(
                place.address(it.cells), scalar.store(number.value(it.cells))
            ),
        )

    def initializer(
        self, make: Expressions, shape: Shape
    ) -> tuple[str, Callable[[Cells], tuple[float, ...]]]:
        depth = int(len(shape.leaves) == 1)
        parts = [(scalar, make.number(depth)) for _, scalar in shape.leaves]
        texts = [scalar.store_text.format(number.text) for scalar, number in parts]
        return shape.initializer.format(*texts), lambda cells: tuple(
            scalar.store(number.value(cells)) for scalar, number in parts
        )

    def define(self, at: Context, variable: Variable, number: Number) -> Run:
        return self.statement(
            at,
            f"uint {variable.name} = {number.text};",
            lambda it: it.cells.update({variable: (number.value(it.cells),)}),
        )

    def declaration(
        self, at: Context, may_hide: list[Variable], shape: Shape | None = None
    ) -> tuple[Run, Context]:
        """With a `shape`, it always has an initializer."""
        hides = may_hide and self.random.random() < 0.4
        name = self.random.choice(may_hide).name if hides else self.name("v")
        variable = Variable(name, shape or self.random.choice(SHAPES))
        declared = variable.shape.declare(name)
        # The new name is already in scope within its own initializer.
        within = at.plus(variable, is_doubtful=True)
        if not shape and self.random.random() < 0.3:
            self.write(f"{declared};")
            gaps = (Gap.UNASSIGNED,) * len(variable.shape.leaves)
            return plain(lambda it: it.cells.update({variable: gaps})), within
        text, values = self.initializer(self.expressions(within), variable.shape)
        run = self.statement(
            at,
            f"{declared} = {text};",
            lambda it: it.cells.update({variable: values(it.cells)}),
        )
        return run, at.plus(variable)

    def update(self, at: Context) -> Run:
        make = self.expressions(at)
        is_shared = at.writes and self.random.random() < 0.4
        place = self.random.choice(at.writes) if is_shared else make.target()
        return self.assign(at, place, make.number(2))

    def increase(self, at: Context) -> Run:
        make = self.expressions(at)
        both = [it for it in make.writable if it in make.readable]
        place, number = make.part(self.random.choice(both), 1), make.number()
        if place.scalar is not UINT:
            return self.assign(at, place, number)
        old = place.load().value
        return self.statement(
            at,
            f"{place.text} += {number.text};",
            lambda it: it.write(
                place.address(it.cells), (old(it.cells) + number.value(it.cells)) & MASK
            ),
        )

    def two_updates(self, at: Context) -> Run:
        with self.one_line():
            return sequence([self.update(at), self.increase(at)])

    def swizzle(self, at: Context) -> Run:
        make = self.expressions(at)
        vectors = [it for it in make.writable if it.shape is VECTOR]
        if not vectors:
            return self.update(at)
        vector, lanes = self.random.choice(vectors), self.random.choice([*SWIZZLES])
        text, values = make.pair()

        def action(it: Item) -> None:
            for lane, value in zip(SWIZZLES[lanes], values(it.cells), strict=True):
                it.write((vector, lane), value)

        return self.statement(at, f"{vector.name}.{lanes} = {text};", action)

    def copy(self, at: Context) -> Run:
        """Of a whole struct, vector or number."""
        make = self.expressions(at)
        pairs = [
            (to, source)
            for to in make.writable
            for source in make.readable
            if to.shape is source.shape and to is not source
            if not (to.shape.is_array or to.is_pointer or source.is_pointer)
        ]
        if not pairs:
            return self.update(at)
        to, source = max(
            self.random.choices(pairs, k=3), key=lambda it: len(it[0].shape.leaves)
        )
        text = f"{to.name} = {source.name};"
        return self.statement(
            at, text, lambda it: it.cells.update({to: it.cells[source]})
        )

    def swap(self, at: Context) -> Run:
        make = self.expressions(at)
        both = [it for it in make.writable if it in make.readable]
        first, second = (make.part(self.random.choice(both)) for _ in range(2))
        if {first.scalar, second.scalar} != {UINT}:
            return self.update(at)
        held = Variable("held", NUMBER, is_fixed=True)
        with self.one_line():
            runs = [
                self.define(at, held, first.load()),
                self.assign(at.plus(held), first, second.load()),
                self.assign(at.plus(held), second, leaf(held).load()),
            ]
        self.lines[-1] = "    " * self.indent + f"SWAP({first.text}, {second.text});"
        return sequence(runs)

    def atomic(self, at: Context) -> Run:
        """Its result is not used, and the sum is the same in any order."""
        if not at.counters:
            return self.update(at)
        counter, number = self.random.choice(at.counters), self.expressions(at).number()
        name = self.random.choice([*ATOMICS])

        def action(it: Item) -> None:
            variable, index = address = counter.address(it.cells)
            old = it.group_memory[variable][index]
            put(it.group_memory, address, ATOMICS[name](old, number.value(it.cells)))

        # A stop already shows what its statement is about to read.
        blur = plain(lambda it: put(it.cells, counter.address(it.cells), Gap.UNORDERED))
        text = f"{name}(&{counter.text}, {number.text});"
        return sequence([blur, self.statement(at, text, action)])
