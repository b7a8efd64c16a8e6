#!/usr/bin/env python3
"""Replay the sessions of `ndscope debug` in corpus/sessions, and compare the answers.

It also has `debug --check` stop at the bugs of corpus/cases. Prints each failure, and exits with
1 if there is one. corpus/sessions/README.md describes the files.
"""

import argparse
import fnmatch
import json
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE / "cases"))

from case_file import Case, Row
from run import executable

PROMPT, INTERRUPT, SEPARATOR = "(ndscope) ", " ^C", "@answered"
PATIENCE_S = 300
# Too early an interrupt meets the compiler, so the command is given again with more time.
DELAYS_S = [3, 9, 27]
SILENCE = f"(nothing more in {PATIENCE_S} s)\n"


@dataclass
class Session:
    name: str
    case: Case
    flags: list[str]
    status: int = 0
    environment: dict[str, str] = field(default_factory=dict)
    # Each command with the lines of its answer.
    exchanges: list[tuple[str, list[str]]] = field(default_factory=list)


def sessions_in(path: Path) -> list[Session]:
    case, found = Case(path), []
    blocks = re.findall(
        r"^/\* session (.*?)\n(.*?)^\*/", path.read_text(), re.MULTILINE | re.DOTALL
    )
    for head, body in blocks:
        name, *words = head.split()
        settings = dict(it.split("=") for it in words if it[0] != "-" and "=" in it)
        flags = [it for it in words if it[0] == "-"]
        status = int(settings.pop("status", 0))
        session = Session(f"{path.stem}/{name}", case, flags, status, settings)
        for line in body.splitlines():
            if line.startswith(PROMPT):
                session.exchanges.append((line.removeprefix(PROMPT), []))
            elif line:
                session.exchanges[-1][1].append(line)
        found.append(session)
    return found


def session_at_bug(case: Case) -> Session:
    """It must stop at a marked line. One bug with barriers may show at others first."""
    marks = case.marked("expect")
    finding, (file, line), details = marks[0].head, marks[0].spot, marks[0].details
    is_plain = len(marks) == 1 and not case.words("allow")
    is_plain &= finding not in ("data-race", "barrier-divergence")
    who = details.get("work_item", "…").replace(",", ", ")
    stop = [
        f"[Work-item ({who}): …]",
        f"Finding [{finding}]: …",
        "…",
        f"… () at {file}:{line}",
    ]
    any_stop = ["…", f"Finding [{'…' if case.words('allow') else finding}]: …"]
    exchanges = [
        ("run", ["…", *(stop if is_plain else any_stop), "…"]),
        ("backtrace full", ["#0  … () at …", "…", "    … = …", "…"]),
    ]
    flags = ["--check", *["--nan"] * (case.kind == "nan")]
    return Session(f"check/{case.name}", case, flags, 1, {}, exchanges)


def matches(wanted: list[str], answer: str) -> bool:
    """`…` is any part of a line, or alone any number of lines. Spaces and tabs are alike."""

    def pattern(line: str) -> str:
        parts = re.sub(r"[ \t]+", " ", line).rstrip().split("…")
        return (
            r"(?:.*\n)*?" if line == "…" else ".*".join(map(re.escape, parts)) + r" ?\n"
        )

    return bool(
        re.fullmatch("".join(map(pattern, wanted)), re.sub(r"[ \t]+", " ", answer))
    )


class Debugger:
    def __init__(
        self, command: list[str], folder: Path, environment: dict[str, str]
    ) -> None:
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )

    def answer(self, command: str, interrupt_after_s: float | None = None) -> str:
        assert self.process.stdin and self.process.stdout
        said, end = b"", f"{SEPARATOR}\n".encode()
        self.process.stdin.write(f"{command}\necho {SEPARATOR}\n".encode())
        while not said.endswith(end):
            if select.select(
                [self.process.stdout], [], [], interrupt_after_s or PATIENCE_S
            )[0]:
                said += (
                    self.process.stdout.read(1 << 16) or b"(ndscope has ended)\n" + end
                )
            elif interrupt_after_s:
                self.process.send_signal(signal.SIGINT)
                interrupt_after_s = None
            else:
                said += SILENCE.encode() + end
        return said.removesuffix(end).decode(errors="replace")

    def wrong_answer(self, command: str, wanted: list[str]) -> str | None:
        for delay in DELAYS_S if command.endswith(INTERRUPT) else [None]:
            answer = self.answer(command.removesuffix(INTERRUPT), delay)
            if matches(wanted, answer):
                return None
            if answer.endswith(SILENCE):
                break
        return f"`{command}` answers\n{answer}where this is wanted:\n" + "\n".join(
            wanted
        )

    def end(self) -> int:
        try:
            self.process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self.process.kill()
        return self.process.wait()


def find_device(ndscope: str, wanted: str | None) -> Row:
    """Chooses as ndscope does, so that the kind is known of the device that is then named."""
    listing = subprocess.run(
        [ndscope, "devices", "--json"], capture_output=True, check=False
    )
    devices = [
        it
        for platform in json.loads(listing.stdout)["platforms"]
        for it in platform["devices"]
    ]
    word = (wanted or "gpu").lower()
    fitting = [it for it in devices if word in (str(it["index"]), it["kind"].lower())]
    fitting += [it for it in devices if not wanted or word in it["name"].lower()]
    return (
        dict(fitting[0])
        if fitting
        else sys.exit(f"there is no device {wanted or 'at all'}")
    )


def verdict(ndscope: str, device: Row, scratch: Path, session: Session) -> str:
    case = session.case
    macros = device["extensions"] + ["__IMAGE_SUPPORT__"] * device["images"]
    lacking = [it for it in case.words("needs") if it not in macros]
    lacking += ["a CPU"] * ("cpu" in case.words("tags") and device["kind"] != "CPU")
    lacking += ["two cores"] * (
        "racy" in case.words("tags") and device["compute_units"] < 2
    )
    if lacking:
        print(f"SKIPPED {session.name}: it needs {', '.join(lacking)}\n", end="")
        return "skipped"
    capsule = case.write_capsule(scratch / session.name, with_bug=True)
    words = [
        ndscope,
        "debug",
        ".",
        "--device",
        str(device["index"]),
        *session.flags,
    ]
    debugger, faults = Debugger(words, capsule, session.environment), []
    try:
        for command, wanted in session.exchanges:
            if fault := debugger.wrong_answer(command, wanted):
                faults.append(fault)
                break
    except BrokenPipeError:
        faults.append("ndscope ends early")
    if (status := debugger.end()) != session.status and not faults:
        faults.append(f"it exits with {status}, not {session.status}")
    print(
        "".join(f"FAILED {session.name}: {it}\n\n" for it in faults), end="", flush=True
    )
    return "failed" if faults else "passed"


def chosen_sessions(arguments: argparse.Namespace) -> list[Session]:
    sessions = [
        it for path in sorted(HERE.glob("sessions/*.cl")) for it in sessions_in(path)
    ]
    bugs = [it for it in map(Case, sorted(HERE.glob("cases/*/*.cl"))) if it.has_bug]
    if arguments.quick:
        bugs = list(
            {it.kind: it for it in bugs if "quick" in it.words("tags")}.values()
        )
    sessions += map(session_at_bug, bugs)
    patterns = arguments.only.split(",")
    chosen = [
        it for it in sessions if any(fnmatch.fnmatch(it.name, p) for p in patterns)
    ]
    return chosen or sys.exit(
        "--only matches no session; they are named like stepping/frames"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", default="ndscope", type=executable, metavar="PATH")
    add("--device", help="as ndscope takes it (default: the first GPU, if any)")
    add("--jobs", type=int, default=2, help="sessions at once")
    add(
        "--only",
        default="*",
        metavar="PATTERN,…",
        help="such as 'stepping/*,check/races/*'",
    )
    add(
        "--quick",
        action="store_true",
        help="of corpus/cases, only one bug of each kind",
    )
    add("--keep", type=Path, metavar="FOLDER", help="leave the capsules here")
    arguments = parser.parse_args()
    # A background job ignores SIGINT, and ndscope would inherit that and never be interrupted.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    start, sessions = time.monotonic(), chosen_sessions(arguments)
    device = find_device(arguments.ndscope, arguments.device)
    with (
        tempfile.TemporaryDirectory(prefix="ndscope-sessions-") as temporary,
        ThreadPoolExecutor(arguments.jobs) as pool,
    ):
        scratch = arguments.keep or Path(temporary)
        total = Counter(
            pool.map(partial(verdict, arguments.ndscope, device, scratch), sessions)
        )
    print(
        f"{total['passed']} passed, {total['failed']} failed and {total['skipped']} skipped"
        f" of {len(sessions)} sessions, on {device['name']} in {time.monotonic() - start:.0f} s"
    )
    return int(bool(total["failed"]))


if __name__ == "__main__":
    sys.exit(main())
