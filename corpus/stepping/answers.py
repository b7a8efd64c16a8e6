"""Reads the debugger's answers, and holds them against the interpreter's values."""

import re
from collections.abc import Callable, Sequence

from .expressions import start
from .machine import Cells, Gap, Variable

# Gives what is wrong with an answer's lines, if anything is.
Judge = Callable[[list[str]], str | None]

TOKEN = re.compile(r"<[^<>]*>|(?<![\w.])-?\d+(?:\.\d*)?(?:e[-+]?\d+)?")


def numbers(text: str) -> list[object]:
    found: list[object] = []
    for token in TOKEN.findall(text):
        if repeats := re.fullmatch(r"<repeats (\d+) times>", token):
            found += found[-1:] * (int(repeats[1]) - 1)
        elif token.startswith("<"):
            found.append(Gap.UNASSIGNED if "assigned" in token else token)
        else:
            found.append(int(token) if token.lstrip("-").isdigit() else float(token))
    return found


def fits(text: str, values: Sequence[object]) -> bool:
    """One `<not yet assigned>` may stand for all the numbers of a vector, array or struct."""

    def match(shown: list[object], rest: Sequence[object]) -> bool:
        if not shown or not rest:
            return not shown and not rest
        if rest[0] not in (shown[0], Gap.UNORDERED):
            return False
        is_gap = shown[0] is Gap.UNASSIGNED
        return match(shown[1:], rest[1:]) or is_gap and match(shown, rest[1:])

    return match(numbers(text), values)


def listed(values: Sequence[object]) -> str:
    return ", ".join(it.value if isinstance(it, Gap) else str(it) for it in values)


def exactly(wanted: list[str]) -> Judge:
    return lambda lines: None if lines == wanted else "\n".join(wanted) or "nothing"


def starting(*wanted: str) -> Judge:
    """Lines begin with these, in this order, and there is no error."""

    def judge(lines: list[str]) -> str | None:
        rest = iter(lines)
        has_all = all(any(line.startswith(it) for line in rest) for it in wanted)
        has_error = any(line.startswith("error") for line in lines)
        return None if has_all and not has_error else "…\n".join(wanted) + "…"

    return judge


def labelled(label: str, values: Sequence[object]) -> Judge:
    def judge(lines: list[str]) -> str | None:
        texts = [it.removeprefix(label) for it in lines if it.startswith(label)]
        return (
            None
            if len(texts) == 1 and fits(texts[0], values)
            else label + listed(values)
        )

    return judge


def both(*judges: Judge) -> Judge:
    return lambda lines: next(filter(None, (judge(lines) for judge in judges)), None)


def pointer(variable: Variable, cells: Cells) -> str | None:
    if variable.is_pointer:
        target, index = start(variable, cells)
        return f"&{target.name}" + f"[{index}]" * target.shape.is_array
    return (
        f"&{variable.name}[0]" if variable.is_argument and variable.is_shared else None
    )


def variables(wanted: list[Variable], cells: Cells) -> Judge:
    """Those of one name come innermost first. Any others are declared further down."""

    def judge(lines: list[str]) -> str | None:
        shown = [
            line.partition(" = ")[::2] for line in lines if not line.startswith("No ")
        ]
        for variable in reversed(wanted):
            address, values = pointer(variable, cells), cells[variable]
            for text in [text for name, text in shown if name == variable.name]:
                if text == address if address else fits(text, values):
                    shown.remove((variable.name, text))
                    break
                if numbers(text) != [Gap.UNASSIGNED]:
                    return f"first {variable.name} = {address or listed(values)}"
            else:
                return f"{variable.name} = {address or listed(values)}"
        extra = [name for name, text in shown if numbers(text) != [Gap.UNASSIGNED]]
        return f"no {extra[0]}" if extra else None

    return judge


def across(expression: str, wanted: dict[str, Sequence[object] | None]) -> Judge:
    """The answer of `print -all`. `wanted` has the group's work-items in their order."""

    def judge(lines: list[str]) -> str | None:
        ids, shown = list(wanted), []
        for line in lines:
            who, _, text = line.partition(f": {expression} = ")
            ends = who.split(" to ")
            if not set(ends) <= set(ids):
                return "only the group's work-items"
            shown += [
                (it, text) for it in ids[ids.index(ends[0]) : ids.index(ends[-1]) + 1]
            ]
        if [it[0] for it in shown] != ids:
            return "each work-item once"
        for who, text in shown:
            values = wanted[who]
            if not (
                text == "<not here this time>" if values is None else fits(text, values)
            ):
                return f"{who}: {'absent' if values is None else listed(values)}"
        return None

    return judge
