"""Checks of capture, replay and --hash-outputs on NVIDIA's OpenCL, and between it and PoCL."""

import json
import shutil
import tempfile
import threading
from functools import partial
from pathlib import Path

from harness import TEST_PROGRAMS, compile_c
from machine import HERE, Machine, Row, Skipped, execute, expect, require
from native_checks import Check

ON_GPU, ON_POCL = {"TEST_PLATFORM": "NVIDIA"}, {"TEST_PLATFORM": "Portable"}
FOLDERS = {"sgemm": HERE.parent / "corpus/workloads"}
# Without `overtaking`: NVIDIA runs even an out-of-order queue in order, so it would hang.
MODES = {
    "arguments": ["values", "views", "hidden", "partly-written", "images", "svm"],
    "orders": ["gated", "hasty callback", "hasty poll", "rejected 2"],
    "waits": ["abandoned", "backlog", "allocating-callback", "rival", "rebuilt"],
    "builds": ["linked", "binary"],
}
PATIENCE_S = 40
BUILDING = threading.Lock()


def command(machine: Machine, words: str) -> list[str]:
    name, *arguments = words.split()
    with BUILDING:
        if not (machine.scratch / name).exists():
            libraries = ["-pthread", "-l:libOpenCL.so.1", "-ldl"]
            folder = FOLDERS.get(name, TEST_PROGRAMS)
            compile_c(name, machine.scratch, libraries, folder)
    return [str(machine.scratch / name), *arguments]


def capture(
    machine: Machine, program: list[str], env: dict[str, str], *flags: str
) -> tuple[Row, str]:
    """The manifest, and what the program printed."""
    folder = tempfile.mkdtemp(dir=machine.scratch)
    words = ["capture", "--json", "-C", folder, "-o", f"{folder}/capsule", *flags]
    outcome = execute([machine.ndscope, *words, "--", *program], env, PATIENCE_S)
    manifest = json.loads(outcome.succeeded().stdout)
    is_on_gpu = "NVIDIA" in manifest["captured"]["platform"]
    expect(is_on_gpu, env != ON_POCL, "it ran on the GPU")
    expect(manifest["captured"].get("notes"), None, "notes")
    return manifest, outcome.stderr


def replay(machine: Machine, manifest: Row, *flags: str) -> str:
    words = [machine.ndscope, "replay", manifest["capsule"], *flags]
    outcome = execute(words, patience_s=PATIENCE_S)
    require(outcome.status == 0, outcome.stdout + outcome.stderr)
    return outcome.stdout


def round_trip(machine: Machine, words: str) -> None:
    program = command(machine, words)
    alone = execute(program, ON_GPU, PATIENCE_S)
    manifest, printed = capture(machine, program, ON_GPU)
    own = [line for line in printed.splitlines() if not line.startswith("ndscope:")]
    expect(own, alone.succeeded().stdout.splitlines(), "the program's output")
    require("identical" in replay(machine, manifest), "nothing was compared")
    if "hasty" in words:
        terms = manifest["memory"]["terms"]
        expect(terms["after"], terms["before"], "the input after the launch")
    hashed = machine.record(program, ["--hash-outputs"], ON_GPU)
    expect(hashed.outcome.stdout, alone.stdout, "the output under --hash-outputs")
    traces = [str(hashed.trace)] * 2
    execute([machine.ndscope, "diff", "--outputs", *traces]).succeeded()


def crosses(machine: Machine, words: str, tolerance: str, *flags: str) -> None:
    """A capsule from either driver replays on the other."""
    for env, device in [(ON_POCL, "NVIDIA"), (ON_GPU, "pocl")]:
        manifest, _ = capture(machine, command(machine, words), env, *flags)
        replay(machine, manifest, "--device", device, *tolerance.split())


def two_drivers(machine: Machine) -> None:
    def hashed(steps: str, env: dict[str, str]) -> str:
        program = command(machine, f"captured_orders steps {steps}")
        return str(machine.record(program, ["--hash-outputs"], env).trace)

    diff = [machine.ndscope, "diff", "--outputs", "--json", hashed("1 2 3", ON_POCL)]
    execute([*diff, hashed("1 2 3", ON_GPU)]).succeeded()
    first = json.loads(execute([*diff, hashed("1 2 3x", ON_GPU)]).stdout)["first"]
    expect([first["launch"], first["differs"]], [3, "after-launch"], "the parting")


def same_time(machine: Machine, program: list[str], kernel: str, launch: int) -> str:
    """A replay's median is within 5% of that of the launches in a plain recording."""
    in_program = machine.record(program, env=ON_GPU).kernel(kernel)["median_ns"]
    flags = ["--kernel", kernel, "--launch", str(launch)]
    manifest, _ = capture(machine, program, ON_GPU, *flags)
    replayed = json.loads(replay(machine, manifest, "--json"))["time"]["median_ns"]
    own = manifest["captured"]["duration_ns"]
    times = f"{replayed} ns; in the program {in_program}, the captured launch {own}"
    require(abs(replayed / in_program - 1) <= 0.05, times)
    return times


def time_of_sgemm(machine: Machine, size: int, kernel: str) -> str:
    program = command(machine, f"sgemm {size} 40")
    if execute(program, ON_GPU).status != 0:
        raise Skipped("CLBlast is not installed")
    return same_time(machine, program, kernel, 20)


def clpeak(machine: Machine, test: str) -> list[str]:
    path = shutil.which("clpeak")
    if not path:
        raise Skipped("clpeak is not installed")
    platforms = json.loads(execute([machine.ndscope, "devices", "--json"]).stdout)
    index = ["NVIDIA" in it["name"] for it in platforms["platforms"]].index(True)
    return [str(Path(path).resolve()), "-p", str(index), "-d", "0", test]


def time_of_clpeak(machine: Machine, test: str, kernel: str) -> str:
    return same_time(machine, clpeak(machine, test), kernel, 5)


CHECKS: dict[str, Check] = {
    **{
        f"capture-{mode.replace(' ', '-')}": partial(
            round_trip, words=f"captured_{name} {mode}"
        )
        for name, modes in MODES.items()
        for mode in modes
    },
    "capture-two-drivers": two_drivers,
    "capture-crosses-values": lambda it: crosses(
        it, "captured_arguments values", "--ulps 2"
    ),
    "capture-crosses-images": lambda it: crosses(
        it, "captured_arguments images", "--atol 1"
    ),
    "capture-crosses-svm": lambda it: crosses(it, "captured_arguments svm", ""),
    "capture-crosses-linked": lambda it: crosses(it, "captured_builds linked", ""),
    "capture-time-sgemm-small": partial(
        time_of_sgemm, size=256, kernel="XgemmDirectTN"
    ),
    "capture-time-sgemm-large": partial(time_of_sgemm, size=2048, kernel="Xgemm"),
    "capture-time-compute": partial(
        time_of_clpeak, test="--compute-sp", kernel="compute_sp_v4"
    ),
    "capture-time-bandwidth": partial(
        time_of_clpeak,
        test="--global-bandwidth",
        kernel="global_bandwidth_v4_local_offset",
    ),
}
