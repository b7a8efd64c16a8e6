"""Checks of `debug`. Those in real programs are run by corpus/debugged.py itself."""

import shutil
from collections.abc import Callable

from instrument_checks import script
from machine import HERE, Machine, Skipped, execute, require

JOBS = ["--jobs", "4"]


def sessions(machine: Machine) -> str:
    return script(machine, "corpus/sessions.py", *JOBS)


def generated(machine: Machine) -> str:
    return script(machine, "corpus/stepped.py", "--count", "40", *JOBS)


def records(machine: Machine) -> str:
    return script(machine, "corpus/recorded.py", *JOBS)


def editors(machine: Machine) -> str:
    node = shutil.which("node")
    if not node or not (HERE.parent / "node_modules/@vscode").is_dir():
        raise Skipped("it needs node, and the packages of scripts/node-tools")
    tests = sorted(map(str, HERE.parent.glob("editors/tests/*.test.js")))
    settings = {
        "NDSCOPE": machine.ndscope,
        "NDSCOPE_DEVICE": "gpu",
        "TEST_PLATFORM": "NVIDIA",
    }
    outcome = execute([node, "--test", "--test-reporter=tap", *tests], settings)
    require(outcome.status == 0, f"\n{outcome.stdout[-8000:]}")
    totals = ("# pass ", "# skipped ")
    lines = outcome.stdout.splitlines()
    return ", ".join(line[2:] for line in lines if line.startswith(totals))


CHECKS: dict[str, Callable[[Machine], str | None]] = {
    "debug-sessions": sessions,
    "debug-generated": generated,
    "debug-records": records,
    "debug-editors": editors,
}
