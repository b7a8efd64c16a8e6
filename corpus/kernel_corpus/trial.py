"""Runs one capsule in one mode, and judges what came of it."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from explained import explanation, harmless_difference

MODES = {
    "check": ["check"],
    "nan": ["check", "--nan"],
    "lines": ["lines", "--no-roofline"],
    "plain": ["replay", "--repeats", "1"],
}
# A capsule holds its plain run's output, and they replay it to explain a difference.
INSTRUMENTED = ["check", "nan", "lines"]
PLACE = ["file", "line", "source"]

# What `attempt` keeps of a command's result. It is judged anew whenever it is read.
Outcome = dict[str, Any]


def attempt(ndscope: str, capsule: Path, mode: str, flags: list[str]) -> Outcome:
    started = time.monotonic()
    result = subprocess.run(
        [ndscope, *MODES[mode], "--json", *flags, capsule],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    outcome: Outcome = {"seconds": round(time.monotonic() - started, 2)}
    try:
        report = json.loads(result.stdout)
    except ValueError:
        error = result.stderr.strip()[:2000] or f"exit status {result.returncode}"
        return outcome | {"error": error}
    if mode == "plain":
        # On another device than the captured one, the output may rightly differ.
        failed = report["verdict"] in ("crashed", "hung")
        return outcome | {"error": report["cause"] if failed else None}

    def kept(key: str, *fields: str) -> list[dict[str, Any]]:
        return [{name: it.get(name) for name in fields} for it in report.get(key, [])]

    if mode == "lines":
        # Its findings are advice.
        launch, findings = report, []
        failure = None
    else:
        launch = report["kernels"][0]
        findings = kept("findings", *PLACE, "id", "kernel", "message")
        failure = None if launch["checked"] else launch["skipped"] or "not checked"
    return outcome | {
        "error": failure,
        "output": launch["output"],
        "difference": launch["difference"],
        "omissions": kept("omissions", *PLACE, "reason"),
        "findings": findings,
    }


def where(item: dict[str, Any]) -> str:
    return f" at {Path(item['file']).name}:{item['line']}" if item["file"] else ""


def faults(name: str, outcome: Outcome, has_true_finding: bool) -> Iterator[str]:
    """`name` is PACKAGE/RUN/CAPSULE."""
    if outcome["error"]:
        yield " ".join(outcome["error"].split())[:300]
    for omission in outcome.get("omissions", []):
        yield f"omitted{where(omission)}: {omission['reason']}"
    for finding in outcome.get("findings", []):
        if explanation(name, finding) is None:
            yield f"{finding['id']}{where(finding)}: {finding['message']}"
    difference = outcome.get("difference")
    # `replay`: the plain run gives the same. `varies`: it has no one output.
    excused = ["replay", "varies", *(["findings"] if has_true_finding else [])]
    is_harmless = harmless_difference(name) is not None
    if difference and difference["cause"] not in excused and not is_harmless:
        yield f"the output differs ({difference['cause']}): {difference['first']}"
