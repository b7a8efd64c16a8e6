"""Where each of the debugger's motions leads in a work-item's steps. `None` is past an end."""

from collections.abc import Callable

from .machine import Frame, Step


def search(
    steps: list[Step], start: int, direction: int, fits: Callable[[int], bool]
) -> int | None:
    """Only `finish` stops where a call returns."""
    indices = range(start + direction, len(steps) if direction > 0 else -1, direction)
    return next((it for it in indices if steps[it].returned is None and fits(it)), None)


def is_same_line(one: Frame, other: Frame) -> bool:
    return (one.serial, one.site.line) == (other.serial, other.site.line)


def is_arrival(steps: list[Step], index: int) -> bool:
    """Whether its frame was on another line before."""
    return index == 0 or not is_same_line(
        steps[index - 1].frames[-1], steps[index].frames[-1]
    )


def move(steps: list[Step], start: int, command: str) -> int | None:
    frames = steps[start].frames

    def is_within(index: int) -> bool:
        """In the present frame, or one of its callers."""
        return steps[index].frames[-1].serial in [it.serial for it in frames]

    def is_elsewhere(index: int) -> bool:
        return not is_same_line(steps[index].frames[-1], frames[-1])

    def is_caller(index: int) -> bool:
        return len(steps[index].frames) < len(frames)

    match command:
        case "stepi":
            return search(steps, start, 1, lambda _: True)
        case "step":
            return search(steps, start, 1, is_elsewhere)
        case "next":
            return search(
                steps, start, 1, lambda it: is_within(it) and is_elsewhere(it)
            )
        case "finish":
            return next(filter(is_caller, range(start, len(steps))), None)
        case "reverse-stepi":
            return search(steps, start, -1, lambda _: True)
        case "reverse-step":
            return search(steps, start, -1, lambda it: is_arrival(steps, it))
        case "reverse-next":
            return search(
                steps, start, -1, lambda it: is_within(it) and is_arrival(steps, it)
            )
        case "reverse-finish":
            return search(steps, start, -1, is_caller)
    raise ValueError(command)
