"""Random calls of the helpers that have been written so far."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from .expressions import start
from .machine import (
    NUMBER,
    RECORD,
    UINT,
    Cells,
    Frame,
    Item,
    Run,
    Running,
    Site,
    Variable,
)
from .statements import Context, Statements


@dataclass(frozen=True)
class Helper:
    name: str
    parameters: list[Variable]
    has_result: bool
    body: Run

    def call(self, it: Item, site: Site, values: list[tuple[Any, ...]]) -> Running:
        callers, serial = it.callers, it.serial
        it.callers, it.serial = (*callers, Frame(site, serial)), len(it.steps)
        it.cells.update(zip(self.parameters, values, strict=True))
        result = yield from self.body(it)
        it.callers, it.serial = callers, serial
        it.step(site, (result,) if isinstance(result, int) else ())
        return result


class Calls(Statements):
    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.helpers: list[Helper] = []

    def argument(
        self, at: Context, parameter: Variable
    ) -> tuple[str, Callable[[Cells], tuple[Any, ...]]] | None:
        make = self.expressions(at)
        if parameter.shape is not RECORD and not parameter.is_pointer:
            return self.initializer(make, parameter.shape)
        fitting = [it for it in make.readable if it.shape is parameter.shape]
        if parameter.is_pointer and parameter.shape is NUMBER:
            fitting += [
                it
                for it in make.readable
                if it.shape.is_array and it.shape.leaves[0][1] is UINT
            ]
        fitting = [
            it
            for it in fitting
            if not it.is_fixed and (parameter.is_pointer or not it.is_pointer)
        ]
        if not fitting:
            return None
        given = self.random.choice(fitting)
        if not parameter.is_pointer:
            return given.name, lambda cells: cells[given]
        if given.shape.is_array:
            place = make.part(given)
            return f"&{place.text}", lambda cells: (place.address(cells),)
        return "&" * (not given.is_pointer) + given.name, lambda cells: (
            start(given, cells),
        )

    def call(self, at: Context) -> Run:
        """One call, whose first argument may be another. No order is left to the compiler."""
        if not self.helpers:
            return self.update(at)
        pure = [
            it
            for it in self.helpers
            if it.has_result and not any(p.is_pointer for p in it.parameters)
        ]
        chain = self.random.sample(pure, int(bool(pure) and self.random.random() < 0.3))
        chain.append(self.random.choice(self.helpers))
        text, calls = "", []
        for helper in chain:
            given = [self.argument(at, it) for it in helper.parameters[bool(text) :]]
            arguments = [it for it in given if it]
            if len(arguments) != len(given):
                return self.update(at)
            text = f"{helper.name}({', '.join([text] * bool(text) + [it[0] for it in arguments])})"
            calls.append((helper, [it[1] for it in arguments]))
        place = self.expressions(at).target(0) if chain[-1].has_result else None
        if place:
            text = f"{place.text} = {place.scalar.store_text.format(text)}"
        site = self.site(at, f"{text};")

        def run(it: Item) -> Running:
            it.step(site)
            first: list[tuple[Any, ...]] = []
            for helper, values in calls:
                given = first + [value(it.cells) for value in values]
                first = [((yield from helper.call(it, site, given)),)]
            if place:
                it.write(place.address(it.cells), place.scalar.store(first[0][0]))
            return None

        return run
