"""Checks of `replay` with hand-written capsules. One may return figures to print."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from machine import HERE, Machine, Row, execute, expect, require

CAPSULES = HERE.parent / "crates/ndscope/tests/fixtures/capsule-1.0"
# The floats in each buffer, and how far the time may be off.
TIMED = [
    ("add", 1 << 12, 0.05),
    ("add", 1 << 20, 0.05),
    ("add", 1 << 21, 0.05),
    ("multiply", 1 << 20, 0.05),
    # Short, and bound by memory that fills an H100's cache, so restoring costs them some
    # microseconds. They miss the target of 5%, and are here to keep that from growing.
    ("update", 1 << 22, 0.1),
    ("add", 1 << 24, 0.1),
]


def replay(machine: Machine, capsule: Path, *options: str) -> Row:
    command = [machine.ndscope, "replay", "--json", "--device", "gpu", *options]
    return dict(json.loads(execute([*command, str(capsule)]).succeeded().stdout))


def form(machine: Machine, manifest: Path) -> str:
    result = replay(machine, manifest, "--repeats", "6")
    expect([result["verdict"], result["varying"]], ["identical", []], "the output")
    return "; ".join([result["device"], *result["notes"]])


def time_is_the_programs(machine: Machine, kernel: str, count: int, most: float) -> str:
    folder = machine.scratch / f"replay-{kernel}-{count}"
    folder.mkdir(exist_ok=True)
    (folder / "k.cl").write_text((HERE / "workloads/replay_timing.cl").read_text())
    manifest = {
        "format": "1.0",
        "kernel": kernel,
        "program": {"source": "k.cl"},
        "global": [count],
        "local": [256],
        "arguments": [{"memory": name} for name in "abc"],
        "memory": {name: {"count": count} for name in "abc"},
    }
    (folder / "capsule.json").write_text(json.dumps(manifest))
    loop = [sys.executable, str(HERE / "workloads/opencl_loop.py")]
    theirs = execute([*loop, kernel, str(count), str(count)]).report()["median_ns"]
    ours = replay(machine, folder)["time"]["median_ns"]
    figures = f"{ours:,} ns, and {theirs:,.0f} ns in a loop ({ours / theirs - 1:+.1%})"
    require(abs(ours / theirs - 1) <= most, figures)
    return figures


# Those named replay-time-* must have the GPU to themselves.
CHECKS: dict[str, Callable[[Machine], str | None]] = {
    **{
        f"replay-form-{manifest.stem}": partial(form, manifest=manifest)
        for manifest in sorted(CAPSULES.glob("*.json"))
    },
    **{
        f"replay-time-{kernel}-{count}": partial(
            time_is_the_programs, kernel=kernel, count=count, most=most
        )
        for kernel, count, most in TIMED
    },
}
