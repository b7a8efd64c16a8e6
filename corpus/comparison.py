"""Runs one program with and without ndscope, and says where the two disagree."""

import contextlib
import enum
import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pocl_log
from programs import Program

# Generous: with a cold cache, hashcat compiles for most of a minute.
TIME_LIMIT_S = 600
SHOWN_STDERR_LINES = 15

Ended = subprocess.CompletedProcess[str]


class Verdict(enum.Enum):
    OK = "ok"
    SKIPPED = "skipped"
    MISMATCH = "**mismatch**"
    BROKEN = "**fails without ndscope**"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    notes: Sequence[str] = ()
    launches: int | None = None
    timed: int | None = None
    independent: int | None = None
    independent_source: str = ""
    # The end of the failed run's stderr.
    messages: Sequence[str] = ()
    # The ids of the findings about speed.
    advice: Sequence[str] = ()


def compare(program: Program, ndscope: str) -> Outcome:
    if not program.is_installed():
        return Outcome(Verdict.SKIPPED, [program.install])

    plain = run_in_fresh_folder(program, [], {})
    expected_output = re.findall(program.stable_output, plain.stdout)
    if plain.returncode != 0 or not expected_output:
        reason = f"status {plain.returncode}" if plain.returncode else "no result"
        return Outcome(Verdict.BROKEN, [reason], messages=last_messages(plain))

    with tempfile.TemporaryDirectory(prefix="ndscope-corpus-") as folder:
        trace = str(Path(folder) / "trace")
        recorder = [ndscope, "run", "-o", trace, "--"]
        recorded = run_in_fresh_folder(program, recorder, pocl_log.ENVIRONMENT)
        summary = execute([ndscope, "summary", trace, "--json"], folder, {})

    problems = []
    if recorded.returncode != plain.returncode:
        problems.append(f"status {recorded.returncode}, not {plain.returncode}")
    if re.findall(program.stable_output, recorded.stdout) != expected_output:
        problems.append("the output differs")
    if summary.returncode != 0:
        problems.append(f"`summary` ended with status {summary.returncode}")
        messages = [*last_messages(recorded), *last_messages(summary)]
        return Outcome(Verdict.MISMATCH, problems, messages=messages)

    figures = json.loads(summary.stdout)
    kernels = figures["kernels"]
    launches = sum(kernel["launches"] for kernel in kernels)
    timed = sum(kernel["timed"] for kernel in kernels)
    independent, source = independent_count(program, recorded)
    problems += count_problems(launches, timed, independent)
    return Outcome(
        Verdict.MISMATCH if problems else Verdict.OK,
        problems,
        launches,
        timed,
        independent,
        source,
        last_messages(recorded) if problems else (),
        [finding["id"] for finding in figures["findings"] if "saving_ns" in finding],
    )


def independent_count(program: Program, recorded: Ended) -> tuple[int | None, str]:
    if (logged := pocl_log.count_launches(recorded.stderr)) is not None:
        return logged, "PoCL's log"
    if program.known_launches is not None:
        return program.known_launches, "fixed count"
    return None, "none on this runtime"


def count_problems(launches: int, timed: int, independent: int | None) -> list[str]:
    problems = []
    if launches == 0:
        problems.append("no launch was recorded")
    elif independent is not None and launches != independent:
        problems.append("the counts differ")
    if timed != launches:
        problems.append("not every launch was timed")
    return problems


def last_messages(ended: Ended) -> list[str]:
    return pocl_log.without_log(ended.stderr)[-SHOWN_STDERR_LINES:]


def run_in_fresh_folder(
    program: Program, prefix: Sequence[str], environment: Mapping[str, str]
) -> Ended:
    """Some programs leave files where they run, which must not reach the next run."""
    with tempfile.TemporaryDirectory(prefix="ndscope-corpus-") as folder:
        for name, text in program.files.items():
            (Path(folder) / name).write_text(text)
        command = [*prefix, *program.command]
        return execute(command, folder, {**program.environment, **environment})


def execute(
    command: Sequence[str], folder: str, environment: Mapping[str, str]
) -> Ended:
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        # A group of its own, so that giving up also ends the program under ndscope.
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=TIME_LIMIT_S)
        except subprocess.TimeoutExpired:
            kill_group(process.pid)
            stdout, stderr = "", f"killed after {TIME_LIMIT_S} s"
        except KeyboardInterrupt:
            kill_group(process.pid)
            raise
    return Ended(command, process.returncode, stdout, stderr)


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
