"""Random expressions without side effects, each as its text and as a function of the state."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from .machine import IDS, VECTOR, Address, Cells, Scalar, Scope, Variable

MASK = 2**32 - 1
MACROS = ["#define SALT 77u", "#define MIX(a, b) ((a) * 5u + ((b) ^ SALT))"]
OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "^": operator.xor,
    "|": operator.or_,
}
SWIZZLES = {
    "xy": (0, 1),
    "wx": (3, 0),
    "hi": (2, 3),
    "even": (0, 2),
    "odd": (1, 3),
    "s21": (2, 1),
}


@dataclass(frozen=True)
class Number:
    """A `uint`. Its text needs no further parentheses."""

    text: str
    value: Callable[[Cells], int]

    def modulo(self, limit: int) -> "Number":
        return Number(f"({self.text} % {limit}u)", lambda it: self.value(it) % limit)


@dataclass(frozen=True)
class Place:
    text: str
    scalar: Scalar
    address: Callable[[Cells], Address]

    def cell(self, cells: Cells) -> object:
        variable, index = self.address(cells)
        return cells[variable][index]

    def load(self) -> Number:
        text = self.scalar.load_text.format(self.text)
        return Number(text, lambda it: self.scalar.load(self.cell(it)))


def constant(value: int) -> Number:
    return Number(f"{value}u", lambda _: value)


def start(variable: Variable, cells: Cells) -> Address:
    return cells[variable][0] if variable.is_pointer else (variable, 0)


def element(variable: Variable, index: Number, suffix: str | None = None) -> Place:
    def address(cells: Cells) -> Address:
        target, first = start(variable, cells)
        return target, first + index.value(cells)

    text = variable.name + (f"[{index.text}]" if suffix is None else suffix)
    return Place(text, variable.shape.leaves[0][1], address)


def leaf(variable: Variable, index: int = 0) -> Place:
    suffix, scalar = variable.shape.leaves[index]
    place = element(variable, constant(index), suffix)
    text = place.text
    if variable.is_pointer and not variable.shape.is_array:
        text = text.replace(".", "->", 1) if suffix else f"(*{text})"
    return Place(text, scalar, place.address)


def whole(variable: Variable, cells: Cells) -> tuple[object, ...]:
    """Its numbers, or those that it points to."""
    target, first = start(variable, cells)
    return cells[target][first : first + len(variable.shape.leaves)]


class Expressions:
    """Those of one scope. `shared` are the places in global and local memory that may be read."""

    def __init__(
        self, random: Random, scope: Scope, shared: Sequence[Place] = ()
    ) -> None:
        self.random, self.shared = random, shared
        self.private = [it for it in scope.visible() if not it.is_shared]
        self.readable = [it for it in self.private if it not in scope.doubtful]
        self.writable = [it for it in self.private if not it.is_fixed]

    def part(self, variable: Variable, depth: int = 0) -> Place:
        length = len(variable.shape.leaves)
        if variable.shape.is_array and depth:
            return element(variable, self.number(depth - 1).modulo(length))
        return leaf(variable, self.random.randrange(length))

    def target(self, depth: int = 1) -> Place:
        return self.part(self.random.choice(self.writable), depth)

    def operand(self, depth: int) -> Number:
        chance = self.random.random()
        if chance < 0.25 and self.shared:
            return self.random.choice(self.shared).load()
        if chance < 0.85 and self.readable:
            return self.part(self.random.choice(self.readable), depth).load()
        if chance < 0.93:
            return constant(self.random.randrange(100))
        index = self.random.randrange(9)
        name = ["global", "local", "group"][index // 3]
        return Number(f"(uint)get_{name}_id({index % 3})", lambda it: it[IDS][index])

    def number(self, depth: int = 1) -> Number:
        if depth == 0 or self.random.random() < 0.2:
            return self.operand(depth)
        left, right = self.number(depth - 1), self.operand(depth)
        a, b = left.value, right.value
        match self.random.choice([*OPERATORS, "+", "MIX", "max", "?"]):
            case "MIX":
                text = f"MIX({left.text}, {right.text})"
                return Number(text, lambda it: (a(it) * 5 + (b(it) ^ 77)) & MASK)
            case "max":
                text = f"max({left.text}, {right.text})"
                return Number(text, lambda it: max(a(it), b(it)))
            case "?":
                text = f"({left.text} & 1u ? {right.text} : SALT)"
                return Number(text, lambda it: b(it) if a(it) & 1 else 77)
            case sign:
                text = f"({left.text} {sign} {right.text})"
                return Number(text, lambda it: OPERATORS[sign](a(it), b(it)) & MASK)

    def test(self) -> Number:
        """A condition, without parentheses."""
        number = self.number().modulo(self.random.choice([2, 3]))
        return Number(f"{number.text} == 1", lambda it: number.value(it) == 1)

    def pair(self) -> tuple[str, Callable[[Cells], list[int]]]:
        """A `uint2`."""
        vectors = [it for it in self.readable if it.shape is VECTOR]
        first, second = self.number(0), self.number(0)
        if not vectors:
            text = f"(uint2)({first.text}, {second.text})"
            return text, lambda it: [first.value(it), second.value(it)]
        vector, swizzle = self.random.choice(vectors), self.random.choice([*SWIZZLES])
        return f"{vector.name}.{swizzle} + {first.text}", lambda it: [
            (it[vector][lane] + first.value(it)) & MASK for lane in SWIZZLES[swizzle]
        ]
