#!/usr/bin/env python3
"""Measure what `lines` and `check` cost, against the plain kernel and against Oclgrind.

Times are medians of runs in turns. A run counts only if it finds nothing, omits nothing
and gives the plain kernel's output. Oclgrind runs each kernel once, which takes minutes.
A probe is launched once, so it is held against a single plain launch; a further row shows
how much faster plain launches are back to back, when the caches are warm.
Prints a Markdown table, and exits with 1 if a target is missed.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter_ns
from typing import Any

from figures import Figure, markdown_table
from harness import SOURCES, BenchmarkError, compile_c, execute, in_scratch

SOURCE = SOURCES / "kernels/instrumented.cl"
TILE, GROUP = 16, 256
# Each mode's command, and the most that it may slow a kernel on a GPU and on a CPU.
MODES = {
    "counts": ("lines --counts-only", 1.1, 2.5),
    "bounds": ("check --only bounds", 1.5, 3.5),
    "races": ("check --only races", 20, 10),
}
LEAD_OF_RACES, LEAD_OF_CHECK = 200, 20
# Of work-items, and of the floats in a buffer.
FEW, MANY = 1 << 16, 1 << 24
PARTS = ["matmul", "reduction", "stencil", "memory"]
PEER = "oclgrind --data-races"

Row = dict[str, Any]


@dataclass(frozen=True)
class Launch:
    kernel: str
    n: int
    global_size: list[int]
    local_size: list[int]
    # The floats in each buffer. The last is the output.
    buffers: list[int]


def timed_launches(side: int) -> list[Launch]:
    cells, tile = side * side, [TILE, TILE]
    terms = 8 * cells
    return [
        Launch("matmul", side, [side, side], tile, [cells] * 3),
        Launch("reduction", terms, [terms], [GROUP], [terms, terms // GROUP]),
        Launch("stencil", 2 * side, [2 * side, 2 * side], tile, [4 * cells] * 2),
    ]


def sweep(work_items: int, floats: int) -> Launch:
    return Launch("sweep", floats, [work_items], [GROUP], [floats, floats])


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch

    def command(self, words: str, capsule: Path) -> list[str]:
        flags = ["--json", "--device", self.arguments.device]
        return [self.arguments.ndscope, *words.split(), str(capsule), *flags]

    def result(self, words: str, capsule: Path, prefix: Sequence[str] = ()) -> Row:
        """Of the one launch. Findings and omissions fail by their exit status."""
        result = json.loads(execute([*prefix, *self.command(words, capsule)]).stdout)
        launch: Row = result["kernels"][0] if "kernels" in result else result
        if launch.get("output", launch.get("verdict")) != "identical":
            raise BenchmarkError(f"`{words}` does not give the plain kernel's output")
        return launch

    def capsule(self, launch: Launch) -> Path:
        """With the plain kernel's output as the expected one."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        shutil.copy(SOURCE, folder)
        memory: Row = {
            f"in{seed}": {"count": count, "before": {"random": {"seed": seed}}}
            for seed, count in enumerate(launch.buffers[:-1])
        }
        memory["out"] = {"count": launch.buffers[-1]}
        manifest = {
            "format": "1.0",
            "kernel": launch.kernel,
            "program": {"source": SOURCE.name},
            "global": launch.global_size,
            "local": launch.local_size,
            "arguments": [{"value": launch.n}, *({"memory": name} for name in memory)],
            "memory": memory,
        }
        (folder / "capsule.json").write_text(json.dumps(manifest))
        saving = ["--save", str(folder / "plain")]
        execute([*self.command("replay --repeats 1", folder), *saving])
        memory["out"]["after"] = {"npy": "plain/out.after.npy"}
        (folder / "capsule.json").write_text(json.dumps(manifest))
        return folder

    def device(self) -> Row:
        name = self.result("replay --repeats 1", self.capsule(sweep(FEW, FEW)))[
            "device"
        ]
        listed = execute([self.arguments.ndscope, "devices", "--json"]).stdout
        devices = (
            it for row in json.loads(listed)["platforms"] for it in row["devices"]
        )
        return dict(next(it for it in devices if it["name"] == name))

    def kernel_times(self, capsule: Path) -> dict[str, list[float]]:
        kinds = ["plain", "warm", *MODES]
        samples: dict[str, list[float]] = {kind: [] for kind in kinds}
        for _ in range(self.arguments.repeats):
            for kind, repeats in [("plain", 1), ("warm", 20)]:
                plain = self.result(f"replay --repeats {repeats}", capsule)
                samples[kind].append(plain["time"]["median_ns"])
            for mode, (words, _, _) in MODES.items():
                key = "counting_ns" if mode == "counts" else "kernel_ns"
                samples[mode].append(self.result(words, capsule)[key])
        return samples

    def cold_check_ns(self, capsule: Path) -> int:
        cache = tempfile.mkdtemp(dir=self.scratch)
        cold = ["env", f"POCL_CACHE_DIR={cache}", f"XDG_CACHE_HOME={cache}"]
        start = perf_counter_ns()
        self.result("check", capsule, [*cold, "CUDA_CACHE_DISABLE=1"])
        return perf_counter_ns() - start

    def on_oclgrind(self, launch: Launch) -> tuple[float, int]:
        """The time of the kernel, and of the whole command."""
        program = compile_c("one_launch", self.scratch, ["-l:libOpenCL.so.1"])
        sizes = [(size + [1])[:2] for size in (launch.global_size, launch.local_size)]
        numbers = [launch.n, *sizes[0], *sizes[1], *launch.buffers]
        command = [self.arguments.oclgrind, "--data-races", program, SOURCE.read_text()]
        start = perf_counter_ns()
        done = execute([*command, launch.kernel, *map(str, numbers)])
        wall_ns = perf_counter_ns() - start
        if done.stderr.strip():
            raise BenchmarkError(
                f"Oclgrind objects to {launch.kernel}:\n{done.stderr[:2000]}"
            )
        return float(done.stdout), wall_ns

    def speed(self, launch: Launch, is_gpu: bool) -> Iterator[Figure]:
        capsule = self.capsule(launch)
        name = f"{launch.kernel} {'×'.join(map(str, launch.global_size))}"
        ns = {mode: median(it) for mode, it in self.kernel_times(capsule).items()}
        for mode, (_, on_gpu, on_cpu) in MODES.items():
            most = on_gpu if is_gpu else on_cpu
            yield Figure(f"{name}, {mode}", "ns", ns[mode], "plain", ns["plain"], most)
        yield Figure(f"{name}, plain", "ns", ns["plain"], "back to back", ns["warm"])
        kernel_ns = wall_ns = None
        if self.arguments.oclgrind:
            kernel_ns, wall_ns = self.on_oclgrind(launch)
            most = 1 / LEAD_OF_RACES
            yield Figure(f"{name}, races", "ns", ns["races"], PEER, kernel_ns, most)
        if launch.kernel == "matmul":
            repeats = range(self.arguments.repeats)
            cold = median(self.cold_check_ns(capsule) for _ in repeats)
            title = f"{name}, all of `check` with cold caches"
            yield Figure(title, "ns", cold, PEER, wall_ns, 1 / LEAD_OF_CHECK)

    def memory(self) -> Iterator[Figure]:
        """Only on a CPU, where the device's memory is the process's own."""
        meter = compile_c("peak_memory", self.scratch, [])
        # The peak is that of one process, which large buffers make the device's.
        launches = [sweep(FEW, FEW), sweep(FEW, MANY), sweep(MANY, MANY)]
        capsules = [self.capsule(launch) for launch in launches]
        added_bytes = 4 * (sum(launches[1].buffers) - sum(launches[0].buffers))

        def peak(words: str, capsule: Path) -> int:
            # The compiler's peak would hide the launch's, so this run fills its cache.
            self.result(words, capsule)
            said = execute([meter, *self.command(words, capsule)]).stderr
            return int(said.split()[-1])

        for words in ["check", "lines --no-roofline"]:
            base, large, crowded = (peak(words, capsule) for capsule in capsules)
            if large < added_bytes:
                raise BenchmarkError(f"the peak of `{words}` leaves out its buffers")
            name = f"`{words.split()[0]}`, added memory for {MANY // FEW} × the"
            # Under a byte for each added work-item.
            yield Figure(
                f"{name} work-items", "bytes", crowded - large, max_value=MANY - FEW
            )
            yield Figure(
                f"{name} buffers", "bytes", large - base, "buffers", added_bytes
            )


def judge(arguments: argparse.Namespace, scratch: Path) -> int:
    bench = Bench(arguments, scratch)
    device = bench.device()
    figures: list[Figure] = []
    is_gpu = device["kind"] == "GPU"
    parts = arguments.only or PARTS
    for launch in timed_launches(arguments.size):
        if launch.kernel in parts:
            figures += bench.speed(launch, is_gpu)
    print(f"On {device['name']}, driver {device['driver_version']}.")
    if "memory" in parts and is_gpu:
        print("Memory is measured on CPU devices only.")
    elif "memory" in parts:
        figures += bench.memory()
    print(f"\n{markdown_table(figures)}")
    return int(any(figure.met is False for figure in figures))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--oclgrind", metavar="PATH", help="the peer; without it, none is run")
    add("--device", default="pocl", help="as for ndscope; default: PoCL's")
    add("--only", action="append", choices=PARTS, help="default: all")
    add("--size", type=int, default=512, help="a side; default: 512, use 2048 on a GPU")
    add("--repeats", type=int, default=5, help="of each mode, in turns; default: 5")
    add("--keep", type=Path, metavar="DIR", help="keep the capsules here")
    arguments = parser.parse_args()
    if arguments.size < TILE or arguments.size % TILE or arguments.repeats < 1:
        parser.error(f"--size must be a multiple of {TILE}, and --repeats at least 1")
    return in_scratch(lambda scratch: judge(arguments, scratch), arguments.keep)


if __name__ == "__main__":
    sys.exit(main())
