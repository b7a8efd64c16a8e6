"""Checks of `debug`. Those in real programs are run by corpus/debugged.py itself."""

from collections.abc import Callable

from instrument_checks import script
from machine import Machine

JOBS = ["--jobs", "4"]


def sessions(machine: Machine) -> str:
    return script(machine, "corpus/sessions.py", *JOBS)


def generated(machine: Machine) -> str:
    return script(machine, "corpus/stepped.py", "--count", "40", *JOBS)


def records(machine: Machine) -> str:
    return script(machine, "corpus/recorded.py", *JOBS)


CHECKS: dict[str, Callable[[Machine], str | None]] = {
    "debug-sessions": sessions,
    "debug-generated": generated,
    "debug-records": records,
}
