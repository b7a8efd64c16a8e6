"""A whole kernel with its launch, and the steps of all its work-items."""

import itertools
import math
from dataclasses import replace
from random import Random
from typing import Any

from .calls import Helper
from .expressions import MACROS, Number, constant, element, leaf
from .flow import Flow
from .machine import (
    IDS,
    NUMBER,
    RECORD,
    RECORD_TYPE,
    VECTOR,
    Cells,
    Gap,
    Item,
    Run,
    Running,
    Scope,
    Variable,
    array,
    run_group,
)
from .statements import SWAP, Context, sequence

# The size of a group, and the number of groups.
LAUNCHES = [
    ([4], [3]),
    ([5], [2]),
    ([3, 2], [2, 2]),
    ([2, 1, 2], [1, 2, 2]),
    ([2, 2, 2], [2, 1, 1]),
]
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
INPUTS, INPUT_STEP = 8, 7
# No work-item writes by chance what is there, at which a watchpoint would also stop.
FIRST_OUTPUT = 0x5A5A0000


def grid(sizes: list[int]) -> list[tuple[int, ...]]:
    """With x first."""
    return [it[::-1] for it in itertools.product(*map(range, sizes[::-1]))]


def linear(name: str, first: int, sizes: list[int]) -> Number:
    x, y, z = (f"get_{name}_id({axis})" for axis in range(3))
    return Number(
        f"{x} + {sizes[0]} * ({y} + {sizes[1]} * {z})",
        lambda it: grid(sizes).index(it[IDS][first : first + 3]),
    )


class Kernel(Flow):
    """Between its barriers, work-items either write their own elements or read any of the group's."""

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        local, groups = random.choice(LAUNCHES)
        self.dimensions, padding = len(local), [1] * (3 - len(local))
        self.local, self.groups = local + padding, groups + padding
        self.offset = [random.choice([0, 0, 5]) for _ in local] + [0] * len(padding)
        self.size, count = math.prod(local), math.prod(groups)
        self.first_input = random.randrange(1000)

        def argument(name: str, length: int) -> Variable:
            return Variable(name, array(length), is_argument=True, is_shared=True)

        self.input, self.sums = argument("in", INPUTS), argument("sums", count)
        self.output = argument("out", self.size * count)
        self.tile = replace(
            argument("tile", self.size), is_argument=random.random() < 0.5
        )
        self.total = Variable("total", NUMBER, is_shared=True)
        self.shared = [self.input, self.sums, self.output, self.tile, self.total]
        self.lane = Variable("lane", NUMBER, is_fixed=True)
        self.group = Variable("group", NUMBER, is_fixed=True)

        for line in [*MACROS, SWAP, RECORD_TYPE, "", "void meet(void) {"]:
            self.write(line)
        inside = Context("meet", Scope())
        body = [self.barrier(inside), self.statement(inside, "}", lambda _: None)]
        self.meet = Helper("meet", [], False, sequence(body))
        self.write("")
        for _ in range(random.randint(1, 3)):
            self.helper()
        self.items = self.launch(self.kernel())

    def barrier(self, at: Context) -> Run:
        is_call = at.function != "meet" and self.random.random() < 0.3
        site = self.site(at, "meet();" if is_call else BARRIER)

        def run(it: Item) -> Running:
            it.step(site)
            if is_call:
                yield from self.meet.call(it, site, [])
            else:
                yield
                it.barriers += 1
            return None

        return run

    def phase(self, at: Context, is_writing: bool) -> Context:
        shift = 0 if is_writing else self.random.randrange(1, self.size)
        lane, group = self.lane, self.group
        near = Number(
            f"(lane + {shift}) % {self.size}" if shift else "lane",
            lambda it: (it[lane][0] + shift) % self.size,
        )
        slot = Number(
            f"group * {self.size} + {near.text}",
            lambda it: it[group][0] * self.size + near.value(it),
        )
        places = (element(self.tile, near), element(self.output, slot))
        counters = (element(self.sums, leaf(group).load()), leaf(self.total))
        given = element(self.input, leaf(lane).load().modulo(INPUTS))
        if is_writing:
            return replace(at, reads=(given, *places), writes=places, counters=counters)
        return replace(at, reads=(given, *places, *counters))

    def round(self, at: Context) -> Run:
        writing = self.phase(at, True)
        runs = [
            self.several(writing, 3),
            self.update(writing),
            self.atomic(writing),
            self.barrier(at),
        ]
        return sequence(
            [*runs, self.several(self.phase(at, False), 2), self.barrier(at)]
        )

    def kernel(self) -> Run:
        listed = "global const uint *in, global uint *sums, global uint *out"
        listed += ", local uint *tile" * self.tile.is_argument
        self.write(f"kernel void stepped({listed}) {{")
        for variable in [it for it in self.shared if not it.is_argument]:
            self.write(f"local {variable.shape.declare(variable.name)};")
        at = Context("stepped", Scope(tuple(self.shared)))
        base, runs = Variable("base", NUMBER), []
        for variable, number in [
            (self.lane, linear("local", 3, self.local)),
            (self.group, linear("group", 6, self.groups)),
            (
                base,
                Number(
                    "lane * 9u + group",
                    lambda it: it[self.lane][0] * 9 + it[self.group][0],
                ),
            ),
        ]:
            runs.append(self.define(at, variable, number))
            at = at.plus(variable)
        for shape in [VECTOR, RECORD, None, None]:
            declare, at = self.declaration(at, [], shape)
            runs.append(declare)
        own_tile, own_output = self.own = self.phase(at, True).writes
        runs.append(self.assign(at, own_tile, self.expressions(at).number()))
        is_first = Number("lane == 0", lambda it: it[self.lane] == (0,))
        with self.one_line():
            site = self.site(at, f"if ({is_first.text})")
            runs.append(
                self.choose(
                    site, is_first, self.assign(at, leaf(self.total), constant(0))
                )
            )
        runs.append(self.barrier(at))
        if self.random.random() < 0.5:
            turns = Number("1 + group % 2", lambda it: 1 + it[self.group][0] % 2)
            runs.append(self.counted(at, turns, self.round))
        else:
            runs.append(self.round(at))
        last = self.phase(at, True).allowing("return")
        runs += [
            self.several(last, 3),
            self.assign(last, own_output, leaf(base).load()),
        ]
        return sequence([*runs, self.statement(at, "}", lambda _: None)])

    def launch(self, body: Run) -> list[Item]:
        """In the order of hits."""
        launched = []
        for group in grid(self.groups):
            memory: Cells = {
                self.input: tuple(
                    self.first_input + INPUT_STEP * it for it in range(INPUTS)
                ),
                self.sums: (1,) * len(self.sums.shape.leaves),
                self.output: tuple(
                    range(FIRST_OUTPUT, FIRST_OUTPUT + len(self.output.shape.leaves))
                ),
                self.tile: (Gap.UNASSIGNED,) * self.size,
                self.total: (Gap.UNASSIGNED,),
            }
            items = []
            for local in grid(self.local):
                axes = zip(self.offset, group, self.local, local, strict=True)
                ids = (
                    *(first + g * size + at for first, g, size, at in axes),
                    *local,
                    *group,
                )
                items.append(Item(ids, memory, {IDS: ids}))
            run_group(body, items)
            launched += items
        return launched

    def manifest(self) -> dict[str, Any]:
        used = slice(self.dimensions)
        contents = {
            self.input: {"range": {"start": self.first_input, "step": INPUT_STEP}},
            self.sums: {"constant": 1},
            self.output: {"range": {"start": FIRST_OUTPUT}},
        }
        arguments: list[dict[str, Any]] = [{"memory": it.name} for it in contents]
        arguments += [{"local_bytes": 4 * self.size}] * self.tile.is_argument
        return {
            "format": "1.0",
            "kernel": "stepped",
            "program": {"source": "stepped.cl"},
            "global": [a * b for a, b in zip(self.local, self.groups, strict=True)][
                used
            ],
            "local": self.local[used],
            "offset": self.offset[used],
            "arguments": arguments,
            "memory": {
                it.name: {
                    "count": len(it.shape.leaves),
                    "before": before,
                    "after": {"constant": self.final(it)},
                }
                for it, before in contents.items()
            },
        }

    def final(self, buffer: Variable) -> list[int]:
        """Each group has its own share of a buffer."""
        memories = [it.group_memory[buffer] for it in self.items[:: self.size]]
        length = len(memories[0])
        return [memories[it * len(memories) // length][it] for it in range(length)]


def generate(seed: int) -> Kernel:
    """One that is neither trivial nor slow to walk."""
    random = Random(seed)
    while True:
        kernel = Kernel(random)
        steps = max((it.steps for it in kernel.items), key=len)
        has_call = any(it.site.function.startswith("helper") for it in steps)
        if has_call and 60 <= len(steps) <= 250 and len(kernel.lines) <= 200:
            return kernel
