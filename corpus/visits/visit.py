"""What the scripted sessions share. They find lines by their text, as a user does."""

import math
import re
from collections.abc import Callable, Iterable

from conversation import Session, numbers_in
from harness import BenchmarkError

ID = r"\((\d+), (\d+), \d+\)"


class Visit:
    def __init__(self, session: Session, result: str) -> None:
        """`result` is what the program prints last when it runs alone."""
        self.session, self.result, self.ask = session, result, session.ask
        self.compared = 0
        self.lines: dict[int, str] = {}

    def fail(self, problem: str) -> BenchmarkError:
        return BenchmarkError(self.session.failure(problem))

    def enter(self, kernel: str) -> None:
        """Runs to the first work-item of the kernel's first launch, and lists its file."""
        self.ask(f"tbreak {kernel}")
        self.ask("run", f"[Launch 1 of {kernel} on ", "[Work-item (0, 0, 0)")
        transcript = self.session.transcript
        listed = re.findall(r"^(\d+)\t(.*)", self.ask("list 1,99999"), re.MULTILINE)
        self.lines = {int(number): text.strip() for number, text in listed}
        self.session.transcript = transcript

    def line(self, start: str, after: int = 0) -> int:
        for number, text in self.lines.items():
            if number > after and text.startswith(start):
                return number
        raise self.fail(f"no line after {after} starts with {start}")

    def move(self, command: str, line: int, *expected: str) -> str:
        answer = self.ask(command, *expected)
        if re.findall(r"^(\d+)\t", answer, re.MULTILINE)[-1:] != [str(line)]:
            raise self.fail(f"`{command}` should have come to line {line}")
        return answer

    def compare(
        self, what: str, found: list[float], due: Iterable[float], slack: float = 0
    ) -> None:
        wanted = list(due)
        if len(found) != len(wanted) or not all(
            math.isclose(a, b, rel_tol=0, abs_tol=slack)
            for a, b in zip(found, wanted, strict=True)
        ):
            raise self.fail(f"{what} should be {wanted}, not {found}")
        self.compared += len(wanted)

    def expect(self, expression: str, *due: float, slack: float = 0) -> None:
        self.compare(expression, self.session.numbers(expression), due, slack)

    def expect_in(self, answer: str, name: str, *due: float) -> None:
        """`answer` has a line NAME = VALUE or NAME: VALUE."""
        found = re.search(rf"^{re.escape(name)}(?: =|:) (.*)", answer, re.MULTILINE)
        self.compare(name, numbers_in(found[1]) if found else [], due)

    def expect_all(
        self,
        expression: str,
        group: list[tuple[int, int]],
        due: Callable[[int, int], Iterable[float]],
        slack: float = 0,
    ) -> None:
        """`group` has the global ids, x first. Neighbours with one value share a line."""
        pattern = rf"^{ID}(?: to {ID})?: {re.escape(expression)} = (.*)"
        answer, values = self.ask(f"print -all {expression}"), {}
        for x, y, last_x, last_y, value in re.findall(pattern, answer, re.MULTILINE):
            ends = [(int(x), int(y)), (int(last_x or x), int(last_y or y))]
            if not set(ends) <= set(group):
                raise self.fail(f"{ends} is not in the group")
            for item in group[group.index(ends[0]) : group.index(ends[1]) + 1]:
                values[item] = numbers_in(value)
        for item in group:
            what = f"{expression} of {item}"
            self.compare(what, values.get(item, []), due(*item), slack)

    def leave(self) -> None:
        """The program has waited until now, and ends as it does alone."""
        if self.result in self.session.transcript:
            raise self.fail("the program has gone on while a launch was stopped")
        self.ask("delete")
        self.ask("continue", self.result, "[The program ended: exit status 0]")
