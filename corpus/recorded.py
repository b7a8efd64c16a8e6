#!/usr/bin/env python3
"""Hold the debugger's record against what kernels really do.

It takes the kernels of corpus/cases, or the capsules under FOLDER. In a correct kernel,
each byte that the plain run leaves in memory must be in the view of some work-item at
its end. A kernel with a bug must stop `debug --check` at a line that its comments name.
Prints a line for each failure, and exits with 1 if there is one.
"""

import argparse
import fnmatch
import itertools
import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent / "cases"))

from case_file import Case
from cases import Failed, Skipped, Tool, chosen_cases

# Of each buffer. A larger launch is only held against its first work-items' views.
WORDS = 200
MOST_WORK_ITEMS = 512
TO_THE_END = "next 100000000"


def debug(arguments: argparse.Namespace, commands: list[str], *words: str) -> str:
    device = ["--device", arguments.device] if arguments.device else []
    done = subprocess.run(
        [arguments.ndscope, "debug", *device, *words],
        input="\n".join(commands) + "\n",
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != int("--check" in words) or "error:" in done.stderr:
        said = " ".join(done.stderr.split())[:400]
        raise Failed(f"debug exits with {done.returncode}: {said}")
    return done.stdout + done.stderr


def saved_bytes(path: Path) -> bytes:
    data = path.read_bytes()
    start = 10 + int.from_bytes(data[8:10], "little")
    return data[start : start + min(4 * WORDS, (len(data) - start) // 4 * 4)]


def shown_bytes(text: str) -> bytes:
    runs = re.findall(r"(\d+)(?: <repeats ([\d,]+) times>)?", text)
    words = ((int(word), int(times.replace(",", "") or 1)) for word, times in runs)
    return b"".join(word.to_bytes(4, "little") * times for word, times in words)


def work_items(capsule: Path) -> list[str]:
    manifest = json.loads((capsule / "capsule.json").read_text())
    offsets = manifest.get("offset") or [0, 0, 0]
    sizes = zip(offsets, manifest["global"], strict=False)
    axes = [range(start, start + size) for start, size in sizes]
    if math.prod(map(len, axes)) > MOST_WORK_ITEMS:
        raise Skipped(f"it has over {MOST_WORK_ITEMS} work-items")
    return [" ".join(map(str, it[::-1])) for it in itertools.product(*axes[::-1])]


def output_faults(
    arguments: argparse.Namespace, tool: Tool, capsule: Path, scratch: Path
) -> Iterator[str]:
    items = work_items(capsule)
    flags = ["--repeats", "1", "--save", str(scratch / "plain")]
    if tool.result("replay", capsule, *flags)[1]["varying"]:
        raise Skipped("its output varies")
    pointers = debug(arguments, ["start", "info args"], str(capsule))
    # The arguments' names may be missing, or be hidden or changed by the kernel's end.
    names = re.findall(r"^(\w+) = &\1\[0\]$", pointers, re.MULTILINE)
    outputs = {}
    for name in names:
        before, after = (
            scratch / f"plain/{name}.{it}.npy" for it in ["before", "after"]
        )
        if after.exists() and saved_bytes(before) != saved_bytes(after):
            outputs[name] = saved_bytes(after)
    looks = [f"print {name}" for name in outputs] + [
        f"print *(global uint *){name}@{len(it) // 4}" for name, it in outputs.items()
    ]
    commands = ["start", TO_THE_END, "info locals"]
    for name in outputs:
        commands += [f"print sizeof(*{name})", f"whatis *{name}"]
    for item in items:
        commands += [f"work-item {item}", TO_THE_END, *looks]
    said = debug(arguments, commands, str(capsule))
    if "the same in every run" in said:
        raise Skipped("its work-groups were recorded in runs that differ")
    for name, output in outputs.items():
        if said.count(f"\n{name} = &{name}[0]\n") < len(items):
            continue
        element = re.search(
            rf"^sizeof\(\*{name}\) = (\d+)\ntype = (.*)", said, re.MULTILINE
        )
        # The saved file leaves out the padding of a vector of three.
        size = int(element[1]) if element and element[2].endswith("3") else 1 << 30
        places = (at for at in range(len(output)) if at % size < size * 3 // 4)
        wanted = zip(places, output, strict=False)
        views = re.findall(
            rf"^\*\(global uint \*\){name}@\d+ = (.*)$", said, re.MULTILINE
        )
        seen = {it for view in views for it in enumerate(shown_bytes(view))}
        for at, byte in [it for it in wanted if it not in seen][:1]:
            others = sorted(other for place, other in seen if place == at)[:5]
            yield f"byte {at} of {name} is {byte}, but the work-items see {others}"


def finding_faults(
    arguments: argparse.Namespace, case: Case, capsule: Path
) -> Iterator[str]:
    flags = ["--check", *(["--nan"] if case.kind == "nan" else []), str(capsule)]
    commands = ["run", "info locals"]
    said = debug(arguments, commands, *flags)
    if case.words("allow") or case.kind in ("races", "barriers"):
        return
    marks = case.marked("expect")
    if not any(
        it.head in said and f"{it.spot[0]}:{it.spot[1]}" in said for it in marks
    ):
        yield "it stops elsewhere: " + " ".join(said.split())[:300]
    if "did not show" in said:
        yield "the finding is not in the record"


def verdict(arguments: argparse.Namespace, macros: set[str], it: Case | Path) -> str:
    tool, found = Tool(arguments.ndscope, arguments.device, {}), list[str]()
    name = it.name if isinstance(it, Case) else str(it)
    with tempfile.TemporaryDirectory(prefix="ndscope-recorded-") as temporary:
        scratch = Path(temporary)
        try:
            if isinstance(it, Case):
                if lacking := set(it.words("needs")) - macros:
                    raise Skipped(f"the device lacks {', '.join(sorted(lacking))}")
                if it.has_bug:
                    bug = it.write_capsule(scratch / "bug", True)
                    found += finding_faults(arguments, it, bug)
            capsule = it.write_capsule(scratch / "ok") if isinstance(it, Case) else it
            found += output_faults(arguments, tool, capsule, scratch)
        except Skipped as reason:
            if not found:
                print(f"SKIPPED {name}: {reason}\n", end="", flush=True)
                return "skipped"
        except Failed as error:
            found.append(str(error))
    print("".join(f"FAILED {name}: {fault}\n" for fault in found), end="", flush=True)
    return "failed" if found else "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="FOLDER")
    add("--ndscope", default="ndscope", metavar="PATH")
    add("--device", help="as ndscope takes it")
    add("--jobs", type=int, default=os.cpu_count(), help="kernels at once")
    add("--only", default="*", metavar="PATTERN,…", help="such as 'races/*,*atomic*'")
    add("--most", type=int, metavar="N", help="a sample of N")
    add("--seed", type=int, default=1, help="picks the sample")
    arguments = parser.parse_args(namespace=argparse.Namespace(quick=False))
    kernels: list[Case | Path] = []
    macros: set[str] = set()
    if arguments.folder:
        found = sorted(it.parent for it in arguments.folder.rglob("capsule.json"))
        patterns = arguments.only.split(",")
        kernels += [
            it for it in found if any(fnmatch.fnmatch(str(it), p) for p in patterns)
        ]
    else:
        cases = chosen_cases(arguments)
        kernels += cases
        needed = sorted({macro for case in cases for macro in case.words("needs")})
        with tempfile.TemporaryDirectory(prefix="ndscope-recorded-") as temporary:
            tool = Tool(arguments.ndscope, arguments.device, {})
            macros = tool.probe(needed, Path(temporary))[1]
    random.Random(arguments.seed).shuffle(kernels)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        chosen = kernels[: arguments.most]
        total = Counter(pool.map(lambda it: verdict(arguments, macros, it), chosen))
    print(
        f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped"
    )
    return int(total["failed"] != 0 or total["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main())
