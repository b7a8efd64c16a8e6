#!/usr/bin/env python3
"""Test `check` and `lines` on the kernels in corpus/cases, whose results are known.

Prints a line for each failure, and exits with 1 if there is one. A kernel with a bug
runs only under `check` or Oclgrind. corpus/cases/README.md describes the cases.
"""

import argparse
import fnmatch
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
sys.path.append(str(CASES))

import judge
from case_file import Case, Row, expect_saved_output

# The warp for which the modelled figures were derived.
WARP = {"lanes": 32, "sector_bytes": 32, "banks": 32}
OCLGRIND_ERROR = re.compile(
    r"^(Invalid (?:read|write|memory|image).*|.*data race.*|Work-group divergence.*"
    r"|Uninitialized .*|Controlflow depends.*|Unaligned .*|Index \(.*"
    r"|Work-item finished without waiting.*)",
    re.MULTILINE,
)


class Failed(Exception):
    """A command gave no result."""


class Skipped(Exception):
    """The device lacks something that the case needs."""


class Tool:
    """ndscope on one device."""

    def __init__(
        self, path: str, device: str | None, environment: Mapping[str, str]
    ) -> None:
        self.path, self.environment = path, {**os.environ, **environment}
        self.flags = ["--json", *(["--device", device] if device else [])]

    def execute(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.path, *words, *self.flags],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def result(self, *words: str | Path) -> tuple[int, Row]:
        done = self.execute(*words)
        try:
            return done.returncode, json.loads(done.stdout)
        except json.JSONDecodeError:
            said = " ".join(done.stderr.split())[:600]
            raise Failed(f"{words[0]} exits with {done.returncode}: {said}") from None

    def save_plain_output(self, capsule: Path) -> Row:
        flags = ["--repeats", "1", "--save", str(capsule / "plain")]
        status, result = self.result("replay", capsule, *flags)
        if status != 0 or result["varying"]:
            cause = result["cause"] if status else "its output varies"
            raise Failed(f"the plain kernel: {cause}")
        return result

    def probe(self, macros: list[str], folder: Path) -> tuple[str, set[str]]:
        """The device's name, and those of the macros that its compiler defines."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "probe.cl").write_text(
            "// launch: global=1\n// args: bits[1] constant 0\n"
            "kernel void probe(global uint *bits) {\n"
            + "".join(
                f"#ifdef {macro}\n*bits |= {1 << bit};\n#endif\n"
                for bit, macro in enumerate(macros)
            )
            + "}\n"
        )
        capsule = Case(folder / "probe.cl").write_capsule(folder / "capsule")
        device = self.save_plain_output(capsule)["device"]
        saved = (capsule / "plain/bits.after.npy").read_bytes()
        (bits,) = struct.unpack("<I", saved[-4:])
        return device, {macro for bit, macro in enumerate(macros) if bits >> bit & 1}


def failures(tool: Tool, case: Case, folder: Path) -> Iterator[str]:
    def judged(
        capsule: Path, command: str, faults: Callable[[Case, Row], Iterator[str]]
    ) -> Iterator[str]:
        wanted = int(faults is judge.bug)
        try:
            status, result = tool.result(*command.split(), capsule)
        except Failed as error:
            yield f"{capsule.name}, {error}"
            return
        if case.marked("model") and not WARP.items() <= result["warp"].items():
            raise Skipped(f"the figures are not for the warp {result['warp']}")
        found = list(faults(case, result))
        if status != wanted and not found:
            found = [f"exits with {status}, not {wanted}"]
        yield from (f"{capsule.name}, {command}: {fault}" for fault in found)

    correct = case.write_capsule(folder / "correct")
    tool.save_plain_output(correct)
    expect_saved_output(correct)
    if case.has_bug:
        check = "check --nan" if case.kind == "nan" else "check"
        yield from judged(case.write_capsule(folder / "bug", True), check, judge.bug)
        yield from judged(correct, check, judge.clean)
    elif case.has_figures:
        flag = "--no-roofline" if case.marked("model") else "--counts-only"
        yield from judged(correct, f"lines {flag}", judge.profile)
    else:
        yield from judged(correct, "check", judge.clean)
        yield from judged(correct, "check --nan", judge.clean)
        yield from judged(correct, "lines --no-roofline", judge.profile)


def verdict(tool: Tool, macros: set[str], scratch: Path, case: Case) -> str:
    found: list[str] = []
    try:
        if lacking := set(case.words("needs")) - macros:
            raise Skipped(f"the device lacks {', '.join(sorted(lacking))}")
        found += failures(tool, case, scratch / case.name)
    except Skipped as reason:
        print(f"SKIPPED {case.name}: {reason}\n", end="", flush=True)
        return "skipped"
    except Failed as error:
        found.append(str(error))
    print("".join(f"FAILED {case.name}: {f}\n" for f in found), end="", flush=True)
    return "failed" if found else "passed"


def oclgrind_driver(program: str, scratch: Path) -> Path:
    """A folder that makes Oclgrind the OpenCL loader's only driver."""
    prefix = Path(shutil.which(program) or program).resolve().parent.parent
    name = "liboclgrind-rt-icd.so"
    found = [*prefix.glob(f"lib*/{name}"), *prefix.glob(f"lib*/oclgrind/{name}")]
    if not found:
        sys.exit(f"--oclgrind: no {name} under {prefix}")
    vendors = scratch / "vendors"
    vendors.mkdir(exist_ok=True)
    (vendors / "oclgrind.icd").write_text(f"{found[0]}\n")
    return vendors


def oclgrind_error(ndscope: str, vendors: Path, case: Case, capsule: Path) -> str:
    """The first error that Oclgrind reports, or an empty text."""
    log = capsule / "oclgrind.log"
    environment = {
        "OCL_ICD_VENDORS": str(vendors),
        "OCLGRIND_LOG": str(log),
        "OCLGRIND_MAX_ERRORS": "20",
        "OCLGRIND_DATA_RACES": "1",
        # This check fails on much correct code, so it is used only where it is needed.
        "OCLGRIND_UNINITIALIZED": str(int(case.kind == "uninitialized")),
        # The optimiser would remove some of the bugs.
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
    }
    tool = Tool(ndscope, "Oclgrind", environment)
    done = tool.execute("replay", "--repeats", "1", capsule)
    said = log.read_text(errors="replace") if log.exists() else ""
    if error := OCLGRIND_ERROR.search(said):
        line = re.search(r"At line (\d+)", said[error.end() :])
        return f"{error[1]}, line {line[1] if line else 'unknown'}"
    if done.returncode != 0 or said.strip():
        raise Failed(" ".join((said or done.stderr or done.stdout).split())[:200])
    return ""


def oclgrind_finds(ndscope: str, vendors: Path, scratch: Path, case: Case) -> bool:
    found, said = False, []
    for variant in ["correct", "bug"] if case.has_bug else ["correct"]:
        folder = scratch / case.name / f"oclgrind-{variant}"
        capsule = case.write_capsule(folder, variant == "bug")
        try:
            error = oclgrind_error(ndscope, vendors, case, capsule)
        except Failed as failure:
            said.append(f"cannot run the {variant} variant of {case.name}: {failure}")
            continue
        if variant == "bug":
            found = bool(error)
            said.append(
                f"finds {case.name}: {error}" if error else f"misses {case.name}"
            )
        elif error:
            said.append(f"flags the correct variant of {case.name}: {error}")
    print("".join(f"Oclgrind {line}\n" for line in said), end="", flush=True)
    return found


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", default="ndscope", metavar="PATH")
    add("--device", help="as ndscope takes it (default: the first GPU, if any)")
    add("--jobs", type=int, default=os.cpu_count(), help="cases at once")
    add("--only", default="*", metavar="PATTERN,…", help="such as 'races/*,*atomic*'")
    add("--quick", action="store_true", help="a few cases of every kind")
    add("--keep", type=Path, metavar="FOLDER", help="leave the capsules here")
    add("--oclgrind", metavar="PATH", help="also say which bugs Oclgrind finds")
    return parser.parse_args()


def chosen_cases(arguments: argparse.Namespace) -> list[Case]:
    cases = []
    for path in sorted(CASES.glob("*/*.cl")):
        try:
            cases.append(Case(path))
        except ValueError as error:
            sys.exit(f"{path}: {error}")
    if arguments.quick:
        cases = [case for case in cases if "quick" in case.words("tags")]
    patterns = arguments.only.split(",")
    cases = [c for c in cases if any(fnmatch.fnmatch(c.name, p) for p in patterns)]
    if not cases:
        sys.exit("--only matches no case; they are named like bounds/off-by-one")
    return cases


def run(arguments: argparse.Namespace, scratch: Path) -> bool:
    start = time.monotonic()
    cases = chosen_cases(arguments)
    tool = Tool(arguments.ndscope, arguments.device, {})
    needed = sorted({macro for case in cases for macro in case.words("needs")})
    try:
        device, macros = tool.probe(needed, scratch / "probe")
    except (Failed, OSError) as error:
        sys.exit(f"cannot run a kernel: {error}")

    with ThreadPoolExecutor(arguments.jobs) as pool:
        judged = pool.map(partial(verdict, tool, macros, scratch), cases)
        verdicts = dict(zip(cases, judged, strict=True))
        bugs = [case for case in cases if case.has_bug]
        if arguments.oclgrind:
            vendors = oclgrind_driver(arguments.oclgrind, scratch)
            finds = partial(oclgrind_finds, arguments.ndscope, vendors, scratch)
            short = [case for case in cases if "long" not in case.words("tags")]
            both = zip(short, pool.map(finds, short), strict=True)
            theirs = [verdicts[case] for case, found in both if found]
            print(
                f"Oclgrind finds {len(theirs)} of {len(bugs)} bugs,"
                f" and ndscope passes {theirs.count('passed')} of those cases"
            )

    total = Counter(verdicts.values())
    print(
        f"{total['passed']} passed, {total['failed']} failed and {total['skipped']}"
        f" skipped of {len(cases)} cases, {len(bugs)} of them with a bug,"
        f" on {device} in {time.monotonic() - start:.0f} s"
    )
    return not total["failed"]


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="ndscope-cases-") as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        return 0 if run(arguments, scratch) else 1


if __name__ == "__main__":
    sys.exit(main())
