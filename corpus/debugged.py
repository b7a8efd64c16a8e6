#!/usr/bin/env python3
"""Debug kernels inside real programs, and check each value against a calculation here.

The programs are CLBlast's SGEMM, a scan of pyopencl's and a filter of ffmpeg's. Each
must also end with its usual result. CLBlast is found through LD_LIBRARY_PATH, and CC,
CFLAGS and LDFLAGS serve the build of its caller. Exits with 1 if a session fails, and
with 2 if a program does not run without ndscope either.
"""

import argparse
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "bench"), str(HERE / "visits")]

import scan
import sgemm
import unsharp
from capsules import WITHOUT_CACHES
from conversation import Session
from harness import BenchmarkError, compile_c, execute, in_scratch
from programs import DEBIAN_PYTHON, WORKLOADS
from run import executable
from visit import Visit

PATIENCE_S = 300


@dataclass(frozen=True)
class Case:
    command: Callable[[argparse.Namespace, Path], list[str]]
    session: Callable[[Visit], None]
    install: str


def sgemm_command(arguments: argparse.Namespace, scratch: Path) -> list[str]:
    libraries = ["-l:libOpenCL.so.1", "-ldl"]
    program = compile_c("sgemm_tiled", scratch, libraries, WORKLOADS)
    return ["env", f"TEST_PLATFORM={arguments.platform}", program]


def scan_command(arguments: argparse.Namespace, scratch: Path) -> list[str]:
    script = [arguments.python, str(WORKLOADS / "pyopencl_scan.py")]
    settings = (f"{name}={value}" for name, value in WITHOUT_CACHES.items())
    return ["env", *settings, *script, arguments.platform]


def unsharp_command(arguments: argparse.Namespace, scratch: Path) -> list[str]:
    video = scratch / "video.gray"
    video.write_bytes(unsharp.video())
    device = f"opencl=o:.0,platform_name={arguments.platform}"
    return [
        *(arguments.ffmpeg, "-v", "error"),
        *("-init_hw_device", device, "-filter_hw_device", "o"),
        *("-f", "rawvideo", "-pix_fmt", "gray"),
        *("-s", f"{unsharp.WIDTH}x{unsharp.HEIGHT}", "-i", str(video)),
        *("-vf", "hwupload,unsharp_opencl,hwdownload,format=gray", "-f", "md5", "-"),
    ]


CASES = {
    "sgemm": Case(sgemm_command, sgemm.session, "apt install libclblast1"),
    "scan": Case(scan_command, scan.session, "apt install python3-pyopencl"),
    "ffmpeg": Case(unsharp_command, unsharp.session, "apt install ffmpeg"),
}


def attempt(name: str, arguments: argparse.Namespace, scratch: Path) -> int:
    case = CASES[name]
    try:
        command = case.command(arguments, scratch)
        result = execute(command).stdout.strip()
    except BenchmarkError as error:
        print(f"SKIPPED {name}, which needs `{case.install}`: {error}", flush=True)
        return 2
    start = time.monotonic()
    debug = [arguments.ndscope, "debug", "--", *command]
    with Session(debug, PATIENCE_S, folder=scratch) as session:
        visit = Visit(session, result)
        try:
            case.session(visit)
        except BenchmarkError as error:
            print(f"FAILED {name}: {error}", flush=True)
            return 1
        finally:
            if arguments.keep:
                (scratch / f"{name}.txt").write_text(session.transcript)
    devices = set(re.findall(r"\[Launch \d+ of \w+ on (.*): ", session.transcript))
    seconds = time.monotonic() - start
    where = f"on {', '.join(sorted(devices))}, in {seconds:.0f} s"
    print(f"pass {name}: {visit.compared:,} numbers are right, {where}", flush=True)
    return 0


def judge(arguments: argparse.Namespace, scratch: Path) -> int:
    statuses = [attempt(name, arguments, scratch) for name in arguments.only or CASES]
    return 1 if 1 in statuses else max(statuses)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, type=executable, metavar="PATH")
    add(
        "--platform",
        default="Portable",
        help="part of its name, such as NVIDIA; its first device is used; default: PoCL",
    )
    add("--only", action="append", choices=CASES, help="default: all")
    add("--ffmpeg", default="ffmpeg", metavar="PATH", help="one with unsharp_opencl")
    add("--python", default=DEBIAN_PYTHON, metavar="PATH", help="one with pyopencl")
    add("--keep", type=Path, metavar="DIR", help="keep the transcripts here")
    arguments = parser.parse_args()
    for name in ["ffmpeg", "python"]:
        # The sessions run in another folder.
        if "/" in (path := getattr(arguments, name)):
            setattr(arguments, name, str(Path(path).absolute()))
    return in_scratch(lambda scratch: judge(arguments, scratch), arguments.keep)


if __name__ == "__main__":
    sys.exit(main())
