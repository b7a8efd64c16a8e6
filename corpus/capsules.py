#!/usr/bin/env python3
"""Capture the last launch of every kernel of real programs, and replay it.

The program's exit status and stable output must equal those of a plain run, and the
replay's output the captured one. Two runs with --hash-outputs are compared too. Choose
a runtime with OCL_ICD_VENDORS. Prints a Markdown table, and exits with 1 on a mismatch.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "bench"))

from harness import TEST_PROGRAMS, compile_c, in_scratch
from programs import WORKLOADS, Program, corpus
from run import executable

# With its own cache, a program hands the driver a binary from its second run on.
WITHOUT_CACHES = {"OPENCV_OPENCL_CACHE_ENABLE": "0", "PYOPENCL_NO_CACHE": "1"}


def programs(scratch: Path, pip_python: str | None) -> list[Program]:
    sgemm = compile_c("sgemm", scratch, ["-l:libOpenCL.so.1", "-ldl"], WORKLOADS)
    products = [
        Program(f"sgemm-{size}", [sgemm, size, "2"], "", r"result \w+")
        # CLBlast has one kernel for small matrices, and four for large ones.
        for size in ["200", "1000"]
    ]
    known = [program for program in corpus(pip_python) if program.name != "clblast"]
    bandwidth = [*known[0].command[:-1], "--global-bandwidth"]
    more = replace(known[0], name="clpeak-bandwidth", command=bandwidth)
    return [*known, more, *products]


class Trial:
    def __init__(self, ndscope: str, program: Program, folder: Path) -> None:
        self.ndscope, self.program, self.folder = ndscope, program, folder
        folder.mkdir()
        for name, text in program.files.items():
            (folder / name).write_text(text)
        self.plain = self.stable(self.execute(program.command))

    def execute(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **WITHOUT_CACHES, **self.program.environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def tool(self, *words: str) -> subprocess.CompletedProcess[str]:
        return self.execute([self.ndscope, *words])

    def stable(self, result: subprocess.CompletedProcess[str]) -> list[str]:
        lines = re.findall(self.program.stable_output, result.stdout + result.stderr)
        return [*lines, f"status {result.returncode}"]

    def record(self, trace: str, *flags: str) -> bool:
        result = self.tool("run", "-o", trace, *flags, "--", *self.program.command)
        # The summary, on stderr, may repeat a line of the program's.
        result.stderr = ""
        return self.stable(result) == self.plain

    def kernels(self) -> dict[str, int]:
        self.record("trace")
        rows = json.loads(self.tool("summary", "--json", "trace").stdout)["kernels"]
        return {row["name"]: row["launches"] for row in rows}

    def round_trip(self, kernel: str, launch: int) -> str:
        capsule = f"{kernel}.capsule"
        flags = ["--kernel", kernel, "--launch", str(launch), "-o", capsule, "--json"]
        captured = self.tool("capture", *flags, "--", *self.program.command)
        if captured.returncode != 0:
            return f"**not captured**: {captured.stderr.strip()[-300:]}"
        form = ", ".join(json.loads(captured.stdout)["program"])
        captured.stdout = ""
        if self.stable(captured) != self.plain:
            return "**the program's output changed**"
        replayed = self.tool("replay", capsule, "--repeats", "2")
        if replayed.returncode != 0 or "identical" not in replayed.stdout:
            return f"**differs**: {(replayed.stdout + replayed.stderr).strip()[:300]}"
        return f"identical ({form})"

    def hashes(self) -> str:
        if not all(self.record(trace, "--hash-outputs") for trace in "ab"):
            return "**the program's output changed**"
        return self.tool("diff", "--outputs", "a", "b").stdout.partition("\n")[0]


def rare_features(
    ndscope: str, scratch: Path, spirv: Path | None
) -> Iterator[list[str]]:
    """What few runtimes have; Intel's for CPUs has all. TEST_PLATFORM names the platform."""
    program = compile_c(
        "captured_builds", scratch, ["-l:libOpenCL.so.1"], TEST_PROGRAMS
    )
    cases = [
        (["pipe"], "send", "is a pipe"),
        (["nested"], "send", "device-side enqueue"),
    ]
    cases += [(["spirv", str(spirv.resolve())], "add", "")] if spirv else []
    for words, kernel, refusal in cases:
        name = words[0]
        described = Program(name, [program, *words], "", r"result \w+")
        trial = Trial(ndscope, described, scratch / name)
        if trial.plain[-1] != "status 0":
            yield [name, "", "skipped: the runtime lacks it"]
            continue
        verdict = trial.round_trip(kernel, 1)
        if refusal:
            verdict = "refused by name" if refusal in verdict else f"**{verdict}**"
        yield [name, f"1 of {kernel}", verdict]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, type=executable, metavar="PATH")
    add("--only", metavar="NAME,…", help="such as ffmpeg,sgemm-200,rare")
    add("--pip-python", type=executable, metavar="PATH", help="as for run.py")
    add("--kernels", type=int, default=6, help="the most of one program (default: 6)")
    add("--spirv", type=Path, metavar="FILE", help="a module with add(int *, int *)")
    add("--keep", type=Path, metavar="DIR", help="keep the capsules here")
    arguments = parser.parse_args()

    def measure(scratch: Path) -> int:
        verdicts = []

        def row(*cells: str) -> None:
            verdicts.append(cells[-1])
            print(f"| {' | '.join(cells)} |".replace("\n", " "), flush=True)

        print("| program | launch | replay |\n|---|---|---|")
        for program in programs(scratch, arguments.pip_python):
            if arguments.only and program.name not in arguments.only.split(","):
                continue
            if not program.is_installed():
                row(program.name, "", f"skipped: {program.install}")
                continue
            trial = Trial(arguments.ndscope, program, scratch / program.name)
            kernels = list(trial.kernels().items())[: arguments.kernels]
            if not kernels:
                row(program.name, "", "**launches no kernel**")
            for kernel, launches in kernels:
                # Programs that tune themselves make another number of launches each time.
                launch = launches if program.name != "hashcat" else 1
                verdict = trial.round_trip(kernel, launch)
                row(program.name, f"{launch:,} of {kernel}", verdict)
            if program.name != "clpeak-bandwidth":
                row(program.name, "all, hashed twice", trial.hashes())
        if not arguments.only or "rare" in arguments.only.split(","):
            for cells in rare_features(arguments.ndscope, scratch, arguments.spirv):
                row(*cells)
        return int(any(verdict.startswith("**") for verdict in verdicts))

    return in_scratch(measure, arguments.keep)


if __name__ == "__main__":
    sys.exit(main())
