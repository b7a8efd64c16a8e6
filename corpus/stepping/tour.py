"""A script of commands for one kernel, with what each must answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from random import Random

from . import answers
from .answers import Judge, both, exactly, labelled, starting
from .expressions import Expressions, Place, leaf, whole
from .kernel import Kernel
from .machine import Cells, Item, Site, Step
from .motions import is_arrival, move

FORWARDS = ["step", "next", "next", "stepi", "finish"]
BACKWARDS = [f"reverse-{it}" for it in FORWARDS]
ENDED = "[There are no more launches]"

# A work-item and one of its steps.
Position = tuple[Item, int]


def named(ids: Sequence[int]) -> str:
    return str(tuple(ids[:3]))


class Tour:
    def __init__(self, kernel: Kernel, seed: int) -> None:
        self.kernel, self.random = kernel, Random(seed)
        self.script: list[tuple[str, Judge]] = []
        self.item, self.index = kernel.items[0], 0
        self.breakpoints = 0
        firsts = self.random.sample(range(0, len(kernel.items), kernel.size), 2)
        chosen = [
            kernel.items[it + self.random.randrange(kernel.size)] for it in firsts
        ]
        for item in chosen:
            self.start(item)
            self.there_and_back()
            self.leave_calls()
            self.wander(BACKWARDS * 3 + FORWARDS, 25)
            self.wander(FORWARDS * 3 + BACKWARDS, 15)
            self.ask("kill", exactly(["[Killed]"]))
        self.start(chosen[0])
        self.ask("work-item any", starting("Breakpoints hit for any"))
        self.watch()
        self.switch()
        self.break_at_line()
        self.break_on_condition()

    @property
    def step(self) -> Step:
        return self.item.steps[self.index]

    def ask(self, command: str, judge: Judge) -> None:
        self.script.append((command, judge))

    def go(
        self,
        command: str,
        item: Item,
        index: int,
        *said: str,
        also: Sequence[Judge] = (),
    ) -> None:
        """A command that must lead to this step, and say these things on the way."""
        ids = item.ids
        who = f"[Work-item {named(ids)}: group {named(ids[6:])}, local id {named(ids[3:])}]"
        said = (who, *said) if item is not self.item else said
        self.item, self.index = item, index
        line = self.step.site.line
        source = f"{line}\t{self.kernel.lines[line - 1].rstrip()}"
        self.ask(command, both(starting(*said, source), *also))
        self.ask("work-item", starting(who))
        self.look()

    def start(self, item: Item) -> None:
        self.ask(
            "work-item {} {} {}".format(*item.ids),
            starting("Breakpoints hit for work-item"),
        )
        self.go("run", item, 0, "stepped () at ")

    def look(self) -> None:
        frames, cells = self.step.frames[::-1], self.step.cells
        places = [
            f"{it.site.function} () at stepped.cl:{it.site.line}" for it in frames
        ]
        self.ask("backtrace", exactly([f"#{n:<2} {it}" for n, it in enumerate(places)]))
        for number, frame in enumerate(frames):
            if number:
                self.ask("up", starting(f"#{number}"))
            for subject in ["locals", "args"]:
                wanted = [
                    it
                    for it in frame.site.scope.variables
                    if it.is_argument == (subject == "args")
                ]
                self.ask(f"info {subject}", answers.variables(wanted, cells))
            if self.random.random() < 0.25:
                text, values = self.question(frame.site)
                self.ask(f"print {text}", labelled(f"{text} = ", values(cells)))
        if len(frames) > 1:
            self.ask("frame 0", starting("#0"))
        if self.step.returned is None and self.random.random() < 0.15:
            self.print_all()

    def question(self, site: Site) -> tuple[str, Callable[[Cells], Sequence[object]]]:
        make = Expressions(self.random, site.scope)
        visible = site.scope.visible()
        shared = [it for it in visible if it.is_shared]
        chance = self.random.random()
        if chance < 0.15 or not visible:
            number = make.number(2)
            return number.text, lambda it: [number.value(it)]
        if chance < 0.25:
            return make.pair()
        variable = self.random.choice(shared if shared and chance < 0.7 else visible)
        text = "*" * variable.is_pointer + variable.name
        if variable.is_shared and variable.is_argument:
            text += f"[0]@{len(variable.shape.leaves)}"
        return text, lambda it: whole(variable, it)

    def same_point(self, other: Item) -> int | None:
        """Where it has come to this statement as often since as many barriers."""

        def visits(item: Item) -> list[int]:
            point = (self.step.site, self.step.barriers, None)
            points = [(it.site, it.barriers, it.returned) for it in item.steps]
            return [index for index, it in enumerate(points) if it == point]

        return next(iter(visits(other)[visits(self.item).index(self.index) :]), None)

    def print_all(self) -> None:
        text, values = self.question(self.step.site)
        wanted = {}
        for other in self.kernel.items:
            if other.group_memory is self.item.group_memory:
                index = self.same_point(other)
                wanted[named(other.ids)] = (
                    None if index is None else values(other.steps[index].cells)
                )
        self.ask(f"print -all {text}", answers.across(text, wanted))

    def make(self, motion: str) -> bool:
        """Unless it would lead past an end."""
        index = move(self.item.steps, self.index, motion)
        if index is not None:
            result = self.item.steps[index].returned
            self.go(
                motion,
                self.item,
                index,
                also=[labelled("Value returned: ", result)] if result else [],
            )
        return index is not None

    def there_and_back(self) -> None:
        while self.make("step"):
            pass
        self.go("step", self.item, len(self.item.steps) - 1, "This work-item has ended")
        while self.make("reverse-step"):
            pass
        self.go("reverse-step", self.item, 0, "No more reverse-execution history")

    def leave_calls(self) -> None:
        """To the end, and out of some of the calls on the way, both ways."""
        while self.make(self.random.choice(["step", "step", "stepi", "next"])):
            if (
                self.random.random() < 0.3
                and self.make("finish")
                and self.random.random() < 0.4
            ):
                for motion in ["reverse-stepi", "reverse-finish", "next"]:
                    self.make(motion)

    def wander(self, motions: list[str], count: int) -> None:
        for motion in self.random.choices(motions, k=count):
            self.make(motion)

    def add(self, command: str, kind: str) -> str:
        self.breakpoints += 1
        self.ask(command, starting(f"{kind} {self.breakpoints}"))
        return f"{kind} {self.breakpoints}"

    def watch(self) -> None:
        """A variable of the kernel, and the work-item's own element of local or global memory."""
        while self.step.barriers == 0 or len(self.step.frames) > 1:
            self.make("next")
        steps, start = self.item.steps, self.index
        make = Expressions(self.random, self.step.site.scope)
        places = [
            leaf(it, n) for it in make.writable for n in range(len(it.shape.leaves))
        ]
        private = max(
            places, key=lambda it: len({it.cell(step.cells) for step in steps[start:]})
        )
        for place in [private, self.random.choice(self.kernel.own)]:
            self.follow(place)
            while self.index > start:
                self.make("reverse-next")

    def follow(self, place: Place) -> None:
        name, start = self.add(f"watch {place.text}", "Watchpoint"), self.index
        steps = self.item.steps
        for command, direction in [("continue", 1)] * 4 + [
            ("reverse-continue", -1)
        ] * 4:
            old = place.cell(self.step.cells)
            ahead = range(
                self.index, len(steps) if direction > 0 else start - 1, direction
            )
            index = next(
                (it for it in ahead if place.cell(steps[it].cells) != old), None
            )
            if index is not None:
                new = place.cell(steps[index].cells)
                values = [
                    labelled("Old value = ", [old]),
                    labelled("New value = ", [new]),
                ]
                self.go(command, self.item, index, name, also=values)
        self.ask("delete", exactly([]))

    def switch(self) -> None:
        """To work-items of any group that come to the same point."""
        for _ in range(12):
            self.make(self.random.choice(["next", "step"]))
            other = self.random.choice(self.kernel.items)
            index = self.same_point(other)
            if index is not None:
                self.go("work-item {} {} {}".format(*other.ids), other, index)

    def every_step(self) -> list[Position]:
        """In the order of hits."""
        return [
            (item, index)
            for item in self.kernel.items
            for index, step in enumerate(item.steps)
            if step.returned is None
        ]

    def break_at_line(self) -> None:
        arrivals = defaultdict(list)
        for item, index in self.every_step():
            if is_arrival(item.steps, index):
                arrivals[item.steps[index].site.line].append((item, index))
        # A loop on one line has more hits than arrivals.
        lines = [
            it
            for it in arrivals
            if not re.match(r" *for .*}", self.kernel.lines[it - 1])
        ]
        line = self.random.choice(lines)
        self.go_through(self.add(f"break {line}", "Breakpoint"), arrivals[line])

    def break_on_condition(self) -> None:
        """First as a `dprintf`, which shows every hit."""
        on_line = Counter(it.line for it in self.kernel.sites)
        steps = {(item, index): item.steps[index] for item, index in self.every_step()}
        site = self.random.choice(
            [it.site for it in steps.values() if on_line[it.site.line] == 1]
        )
        make = Expressions(self.random, site.scope)
        test, number = make.test(), make.number()
        hits = {
            at: it.cells
            for at, it in steps.items()
            if it.site is site and test.value(it.cells)
        }
        self.add(f'dprintf {site.line},"%u\\n",{number.text}', "Dprintf")
        printed = [
            str(number.value(it.cells)) for it in steps.values() if it.site is site
        ]
        self.ask("run", exactly([*printed, ENDED]))
        self.ask("delete", exactly([]))
        self.go_through(
            self.add(f"break {site.line} if {test.text}", "Breakpoint"), list(hits)
        )

    def go_through(self, name: str, hits: list[Position]) -> None:
        """Through the launch, and part of the way back."""
        if not hits:
            self.ask("run", starting(ENDED, f"{name} ("))
            self.ask("delete", exactly([]))
            return
        self.go("run", *hits[0], f"{name}, ")
        at, total = 0, len(hits)
        for count in [1, 1, 1, total // 2, 1, -1, -1, -total // 3, -1, total]:
            to = min(max(at + count, 0), total - 1)
            if to != at:
                command = f"{'reverse-' * (to < at)}continue {abs(to - at)}"
                self.go(command, *hits[to], f"{name}, ")
            at = to
        self.ask("continue", exactly([ENDED]))
        self.ask("delete", exactly([]))
