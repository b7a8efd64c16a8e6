#!/usr/bin/env python3
"""Check ndscope's promises on any OpenCL runtime, with the test suite's C programs.

It needs a built ndscope, Python and a C compiler with the OpenCL headers (pass their
place in CFLAGS), but no cargo. Every kernel is short, so it is safe on a shared GPU.
Prints one line a check, and exits with 1 if one fails.
"""

import argparse
import difflib
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from run import executable

SOURCES = Path(__file__).resolve().parent.parent / "crates/ndscope/tests/programs"
PATIENCE_S = 60
WAYS = [
    *("finish", "wait", "wait-all", "read", "map", "poll", "profiling", "callback"),
    *("in-callback", "out-of-order", "out-of-order-marker", "out-of-order-barrier"),
    *("other-queue", "third-queue"),
]
ENDINGS = {
    "exit": "exit",
    "leak": "exit",
    "_exit": "_exit",
    "abort": "SIGABRT",
    "segv": "SIGSEGV",
    "sigterm": "SIGTERM",
    "exec": "exec",
}
TOPICS = ["queues", "events", "references", "callbacks", "arguments", "wild", "process"]

Summary = dict[str, Any]


class Failed(Exception):
    """ndscope broke a promise."""


class Skipped(Exception):
    """The program does not work on this runtime even without ndscope."""


@dataclass
class Runtime:
    ndscope: str
    platform: str
    scratch: Path

    def program(self, name: str) -> str:
        path = self.scratch / name
        if not path.exists():
            flags = [shlex.split(os.environ.get(v, "")) for v in ("CFLAGS", "LDFLAGS")]
            source = ["-g", str(SOURCES / f"{name}.c"), "-o", str(path)]
            libraries = ["-l:libOpenCL.so.1", "-lpthread", "-ldl"]
            subprocess.run(
                ["cc", *flags[0], *source, *flags[1], *libraries], check=True
            )
        return str(path)

    def execute(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            env={**os.environ, "TEST_PLATFORM": self.platform},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PATIENCE_S,
            check=False,
        )

    def native(self, name: str, *arguments: str, status: int = 0) -> str:
        try:
            result = self.execute([self.program(name), *arguments])
        except subprocess.TimeoutExpired:
            raise Skipped("it hangs without ndscope") from None
        if result.returncode != status:
            raise Skipped(f"status {result.returncode} without ndscope")
        return result.stdout

    def record(
        self, name: str, *arguments: str, timeout_s: int = PATIENCE_S // 2
    ) -> tuple[str, Summary]:
        trace = str(self.scratch / "trace")
        run = [self.ndscope, "run", "--force", "-o", trace, "--timeout", str(timeout_s)]
        output = self.execute([*run, "--", self.program(name), *arguments]).stdout
        text = self.execute([self.ndscope, "summary", trace, "--json"]).stdout
        summary: Summary = json.loads(text)
        platforms = [device["platform"] for device in summary["devices"]]
        if not any(self.platform in platform for platform in platforms):
            raise Failed(f"it ran on {platforms}: {summary['findings']}")
        return output, summary


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failed(f"{what}: {found}, not {wanted}")


def total(summary: Summary, key: str) -> int:
    return sum(kernel[key] for kernel in summary["kernels"])


def survives(runtime: Runtime, way: str, how: str, ending: str) -> None:
    timeout_s = 5 if ending == "timeout" else PATIENCE_S // 2
    _, summary = runtime.record("endings", way, how, timeout_s=timeout_s)
    expect("timed launches", total(summary, "timed"), 100)
    expect("ending", summary["processes"][0]["ending"], ending)


def is_invisible(runtime: Runtime, topic: str) -> None:
    native = runtime.native("invisible", topic)
    if native != runtime.native("invisible", topic):
        raise Skipped("its output varies without ndscope")
    recorded, _ = runtime.record("invisible", topic)
    if recorded != native:
        lines = difflib.unified_diff(native.splitlines(), recorded.splitlines(), n=0)
        raise Failed("the output differs:\n" + "\n".join(list(lines)[2:32]))


def counts_commands(runtime: Runtime, *arguments: str) -> None:
    runtime.native("commands", *arguments)
    output, summary = runtime.record("commands", *arguments)
    enqueued = Counter(line.split()[0] for line in output.splitlines())
    rows = [*summary["transfers"], *summary["fills"], *summary["other_commands"]]
    counted = {row["kind"]: row["count"] for row in rows}
    expect("commands", {"kernel": total(summary, "launches"), **counted}, enqueued)
    moving = [*summary["transfers"], *summary["fills"]]
    # A driver may leave a migration or an unmap unstamped, if it needed no work.
    blank = {row["kind"]: row["without_stamps"] for row in moving}
    expect(
        "unstamped", {k for k, n in blank.items() if n} - {"migrate", "unmap"}, set()
    )
    untimed = [r for r in moving if r["timed"] + r["without_stamps"] != r["count"]]
    expect("untimed", untimed, [])


def times_all(runtime: Runtime, mode: str) -> None:
    runtime.native("many", mode)
    _, summary = runtime.record("many", mode)
    expect("timed launches", total(summary, "timed"), total(summary, "launches") or 1)


def survives_callbacks(runtime: Runtime, mode: str) -> None:
    native = runtime.native("callbacks", mode)
    output, summary = runtime.record("callbacks", mode)
    expect("output", output, native)
    expect("ending", summary["processes"][0]["exit_code"], 0)
    expect("timed launches", total(summary, "timed"), total(summary, "launches"))


def times_what_is_known(runtime: Runtime, mode: str) -> None:
    runtime.native("indirect", mode, status=-signal.SIGKILL)
    output, summary = runtime.record("indirect", mode)
    expect(
        "known launches timed", min(total(summary, "timed"), int(output)), int(output)
    )


def never_waits(runtime: Runtime, mode: str) -> None:
    runtime.native("blocked", mode)
    _, summary = runtime.record("blocked", mode)
    expect("ending", summary["processes"][0]["ending"], "exit")
    # Some drivers run or fail the five blocked launches once their user event is released.
    counts = [total(summary, "launches"), min(10, total(summary, "timed"))]
    expect("launches, and timed ones before the blocked", counts, [15, 10])


def checks(runtime: Runtime) -> Iterator[tuple[str, Callable[[], None]]]:
    cases = [(way, "sigkill", "SIGKILL") for way in WAYS]
    cases += [("finish", how, ending) for how, ending in ENDINGS.items()]
    for case in [*cases, ("never", "hang", "timeout")]:
        yield f"survives {case[0]} {case[1]}", partial(survives, runtime, *case)
    for mode in ["blocked", "overlap", "free"]:
        yield f"indirect {mode}", partial(times_what_is_known, runtime, mode)
    for topic in TOPICS:
        yield f"invisible {topic}", partial(is_invisible, runtime, topic)
    yield "commands", partial(counts_commands, runtime)
    yield "commands with events", partial(counts_commands, runtime, "events")
    for mode in ["threads", "shared-queue", "short-threads", "queues"]:
        yield f"many {mode}", partial(times_all, runtime, mode)
    for mode in ["build", "submitted", "running", "destructor", "retain"]:
        yield f"callbacks {mode}", partial(survives_callbacks, runtime, mode)
    for mode in ["exit", "release"]:
        yield f"blocked at {mode}", partial(never_waits, runtime, mode)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, type=executable, metavar="PATH")
    add("--platform", default="Portable", help="part of the platform's name")
    add("--only", default="", help="run the checks whose names hold this")
    arguments = parser.parse_args()

    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        runtime = Runtime(arguments.ndscope, arguments.platform, Path(scratch))
        for name, check in checks(runtime):
            if arguments.only not in name:
                continue
            verdict, why = "passed", ""
            try:
                check()
            except Skipped as reason:
                verdict, why = "skipped", f": {reason}"
            except Failed as reason:
                verdict, why = "failed", f": {reason}"
            verdicts[verdict] += 1
            print(f"{verdict:8}{name}{why}", flush=True)
    print(", ".join(f"{verdicts[v]} {v}" for v in ("passed", "failed", "skipped")))
    return 1 if verdicts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
