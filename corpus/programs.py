"""The corpus: real programs, each set to use the first device of the first platform."""

import hashlib
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent / "workloads"
# Debian's Python packages are installed for this interpreter only.
DEBIAN_PYTHON = "/usr/bin/python3"
PASSWORD = "ndscope"


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    # What to do when it is missing.
    install: str
    # Matches the parts of stdout that are the same in every run.
    stable_output: str
    # None where the count depends on the device or on timing.
    known_launches: int | None = None
    # For a Python workload, the module that its interpreter must have.
    module: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    # Written to the working folder before each run.
    files: dict[str, str] = field(default_factory=dict)

    def is_installed(self) -> bool:
        if shutil.which(self.command[0]) is None:
            return False
        if self.module is None:
            return True
        probe = [self.command[0], "-c", f"import {self.module}"]
        return subprocess.run(probe, capture_output=True, check=False).returncode == 0


def pyopencl(name: str, python: str, install: str) -> Program:
    return Program(
        name,
        [python, str(WORKLOADS / "pyopencl_steps.py")],
        install,
        stable_output=r"checksum \w+",
        known_launches=60,
        module="pyopencl",
    )


def corpus(pip_python: str | None) -> list[Program]:
    password_hash = hashlib.md5(PASSWORD.encode(), usedforsecurity=False).hexdigest()
    words = [*(f"guess{number}" for number in range(1000)), PASSWORD]
    video_filters = (
        "format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,"
        "hwdownload,format=yuv420p"
    )
    return [
        Program(
            "clpeak",
            ["clpeak", "--platform", "0", "--device", "0", "--kernel-latency"],
            "apt install clpeak",
            stable_output=r"Device: .*|Kernel launch latency",
            known_launches=20_002,
        ),
        Program(
            "clblast",
            ["clblast_tuner_xdot", "-n", "65536", "-runs", "2"],
            "apt install clblast-utils",
            stable_output=r"reference OK|results match",
            # On a device that allows groups of 1,024, the largest that the tuner tries.
            known_launches=42,
        ),
        Program(
            "ffmpeg",
            [
                *("ffmpeg", "-v", "error"),
                *("-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o"),
                *("-f", "lavfi", "-i", "testsrc=s=320x240:d=2"),
                *("-vf", video_filters, "-f", "framemd5", "-"),
            ],
            "apt install ffmpeg",
            stable_output=r"0, .*, [0-9a-f]{32}",
            known_launches=450,
        ),
        Program(
            "hashcat",
            [
                *("hashcat", "-m", "0", "-a", "0", "--force", "--quiet"),
                *("--opencl-device-types", "1,2", "--backend-devices", "1"),
                *("--backend-ignore-cuda", "--backend-ignore-hip"),
                # A remembered answer would let the second run skip the work.
                *("--potfile-disable", "--restore-disable", "--logfile-disable"),
                *("--session", "ndscope-corpus", password_hash, "words.txt"),
            ],
            "apt install hashcat",
            stable_output=f"{password_hash}:.*",
            files={"words.txt": "\n".join(words) + "\n"},
        ),
        Program(
            "opencv",
            [DEBIAN_PYTHON, str(WORKLOADS / "opencv_filters.py")],
            "apt install python3-opencv",
            stable_output=r"checksum \w+",
            module="cv2",
            # Left to itself, OpenCV takes only a GPU.
            environment={"OPENCV_OPENCL_DEVICE": "::0"},
        ),
        pyopencl("pyopencl-debian", DEBIAN_PYTHON, "apt install python3-pyopencl"),
        # The wheel bundles a loader of its own.
        pyopencl(
            "pyopencl-pip",
            pip_python or "",
            "pip install pyopencl in a venv, and pass its python as --pip-python",
        ),
    ]
