"""Random blocks, branches, loops, jumps and helpers."""

from collections.abc import Callable
from dataclasses import replace

from .calls import Calls, Helper
from .expressions import Number, constant, leaf
from .machine import (
    NUMBER,
    RECORD,
    VECTOR,
    Item,
    Run,
    Running,
    Scope,
    Site,
    Variable,
)
from .statements import Context, sequence

DEEPEST = 3


class Flow(Calls):
    def block(self, at: Context, most: int = 2) -> Run:
        """What stands between two braces."""
        at, runs = replace(at, depth=at.depth + 1), []
        if self.random.random() < 0.5:
            outer = [it for it in self.expressions(at).writable if it.name != "base"]
            run, at = self.declaration(at, outer)
            runs.append(run)
        return sequence([*runs, self.several(at, most)])

    def several(self, at: Context, most: int) -> Run:
        kinds = [
            self.update,
            self.update,
            self.increase,
            self.two_updates,
            self.swizzle,
        ]
        kinds += [self.copy, self.swap, self.atomic, self.jump, self.jump]
        kinds += [self.call, self.call, self.call]
        if at.depth < DEEPEST:
            kinds += [self.branch, self.branch, self.switch, self.skip, self.again]
            kinds += [self.for_loop, self.while_loop, self.do_loop, self.short_loop]
        count = self.random.randint((most + 1) // 2, most)
        return sequence([self.random.choice(kinds)(at) for _ in range(count)])

    def choose(
        self, site: Site, test: Number, then: Run, other: Run | None = None
    ) -> Run:
        def run(it: Item) -> Running:
            it.step(site)
            chosen = then if test.value(it.cells) else other
            return (yield from chosen(it)) if chosen else None

        return run

    def branch(self, at: Context) -> Run:
        test = self.expressions(at).test()
        site, then, other = self.site(at, f"if ({test.text}) {{"), self.block(at), None
        if self.random.random() < 0.5:
            self.write("} else {")
            other = self.block(at)
        self.write("}")
        return self.choose(site, test, then, other)

    def leave(self, at: Context, jump: str) -> Run:
        if jump == "return" and at.has_result:
            number = self.expressions(at).number()
            return self.statement(
                at, f"return {number.text};", lambda it: number.value(it.cells)
            )
        return self.statement(at, f"{jump};", lambda _: jump)

    def jump(self, at: Context, jump: str | None = None) -> Run:
        if not at.jumps:
            return self.update(at)
        test, jump = self.expressions(at).test(), jump or self.random.choice(at.jumps)
        if self.random.random() < 0.5:
            with self.one_line():
                return self.choose(
                    self.site(at, f"if ({test.text})"), test, self.leave(at, jump)
                )
        site, then = self.site(at, f"if ({test.text}) {{"), self.leave(at, jump)
        self.write("}")
        return self.choose(site, test, then)

    def switch(self, at: Context) -> Run:
        number = self.expressions(at).number().modulo(4)
        site = self.site(at, f"switch ({number.text}) {{")
        labels = self.random.sample(["case 0", "case 1", "case 2", "default"], 3)
        arms = []
        for label in labels:
            self.write(f"{label}: {{")
            runs = [self.block(at.allowing("break"), 1)]
            self.write("}")
            runs += [self.leave(at, "break")] if self.random.random() < 0.5 else []
            arms.append(sequence(runs))
        self.write("}")

        def run(it: Item) -> Running:
            it.step(site)
            wanted = [f"case {number.value(it.cells)}", "default"]
            first = next(
                (labels.index(it) for it in wanted if it in labels), len(labels)
            )
            jump = yield from sequence(arms[first:])(it)
            return None if jump == "break" else jump

        return run

    def skip(self, at: Context) -> Run:
        """A `goto` forwards, out of any depth."""
        label = self.name("past")
        within = at.allowing(f"goto {label}")
        self.write("{")
        body = sequence([self.jump(within, f"goto {label}"), self.block(within)])
        self.write("}")
        self.write(f"{label}:")
        after = self.update(at)

        def run(it: Item) -> Running:
            jump = yield from body(it)
            return (yield from after(it)) if jump in (None, f"goto {label}") else jump

        return run

    def counter(self, at: Context) -> tuple[Variable, Run, Context]:
        """Opens a block with a variable that holds a few turns."""
        left = Variable(self.name("left"), NUMBER, is_fixed=True)
        self.write("{")
        define = self.define(at, left, self.expressions(at).number().modulo(3))
        return left, define, at.plus(left)

    def count_down(self, site: Site, left: Variable) -> Callable[[Item], bool]:
        def test(it: Item) -> bool:
            it.step(site)
            (old,) = it.cells[left]
            it.write((left, 0), (old - 1) % 2**32)
            return bool(old)

        return test

    def again(self, at: Context) -> Run:
        """A `goto` backwards."""
        left, define, at = self.counter(at)
        label = self.name("again")
        self.write(f"{label}: {{")
        body = self.block(at)
        self.write("}")
        test = self.count_down(self.site(at, f"if ({left.name}--)"), left)
        back = self.site(at, f"    goto {label};")
        self.write("}")

        def run(it: Item) -> Running:
            while (jump := (yield from body(it))) is None and test(it):
                it.step(back)
            return jump

        return sequence([define, run])

    def loop(
        self,
        test: Callable[[Item], bool],
        body: Run,
        after: Run | None = None,
        *,
        is_do: bool = False,
    ) -> Run:
        def run(it: Item) -> Running:
            goes_on = is_do or test(it)
            while goes_on:
                if (jump := (yield from body(it))) not in (None, "continue"):
                    return None if jump == "break" else jump
                if after:
                    yield from after(it)
                goes_on = test(it)
            return None

        return run

    def while_loop(self, at: Context) -> Run:
        left, define, at = self.counter(at)
        test = self.count_down(self.site(at, f"while ({left.name}--) {{"), left)
        body = self.block(at.allowing("break", "continue"), 3)
        self.write("}")
        self.write("}")
        return sequence([define, self.loop(test, body)])

    def do_loop(self, at: Context) -> Run:
        left, define, at = self.counter(at)
        self.write("do {")
        body = self.block(at.allowing("break", "continue"), 3)
        test = self.count_down(self.site(at, f"}} while ({left.name}--);"), left)
        self.write("}")
        return sequence([define, self.loop(test, body, is_do=True)])

    def counted(
        self, at: Context, limit: Number, body: Callable[[Context], Run]
    ) -> Run:
        turn = Variable(self.name("i"), NUMBER, is_fixed=True)
        name, within = turn.name, at.plus(turn)
        header = f"for (uint {name} = 0; {name} < {limit.text}; {name}++) {{"
        begin = self.statement(at, header, lambda it: it.cells.update({turn: (0,)}))
        site = self.site(within)
        after = self.statement(
            within, None, lambda it: it.write((turn, 0), it.cells[turn][0] + 1)
        )
        runs = body(within)
        self.write("}")

        def test(it: Item) -> bool:
            it.step(site)
            return bool(it.cells[turn][0] < limit.value(it.cells))

        return sequence([begin, self.loop(test, runs, after)])

    def for_loop(self, at: Context) -> Run:
        limit = self.expressions(at).number().modulo(4)
        return self.counted(
            at, limit, lambda it: self.block(it.allowing("break", "continue"), 3)
        )

    def short_loop(self, at: Context) -> Run:
        with self.one_line():
            return self.counted(at, constant(2), self.increase)

    def helper(self) -> None:
        """Each function has a number `base` that nothing hides, so there is always one to update."""
        parameters = [Variable("base", NUMBER, is_argument=True)]
        more = [
            (NUMBER, True),
            (RECORD, True),
            (VECTOR, False),
            (RECORD, False),
            (NUMBER, False),
        ]
        for shape, is_pointer in self.random.sample(more, self.random.randint(0, 2)):
            parameters.append(
                Variable(self.name("p"), shape, is_pointer, is_argument=True)
            )
        name, has_result = self.name("helper"), self.random.random() < 0.7
        listed = ", ".join(
            it.shape.declare("*" * it.is_pointer + it.name) for it in parameters
        )
        self.write(f"{'uint' if has_result else 'void'} {name}({listed}) {{")
        at = Context(
            name, Scope(tuple(parameters)), ("return",), has_result, depth=DEEPEST - 1
        )
        declare, at = self.declaration(at, [])
        runs = [declare, self.several(at, 3)]
        runs += [
            self.assign(at, self.expressions(at).part(it), leaf(parameters[0]).load())
            for it in parameters
            if it.is_pointer
        ]
        if has_result:
            runs.append(self.leave(at, "return"))
            self.write("}")
        else:
            runs.append(self.statement(at, "}", lambda _: None))
        self.write("")
        self.helpers.append(Helper(name, parameters, has_result, sequence(runs)))
