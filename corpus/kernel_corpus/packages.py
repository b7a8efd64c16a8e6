"""The runs of real programs whose kernels make up the corpus."""

import gzip
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
# Debian's Python packages are installed for this interpreter only.
DEBIAN_PYTHON = "/usr/bin/python3"


@dataclass(frozen=True)
class Run:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    # Written to the working folder.
    files: dict[str, str] = field(default_factory=dict)
    # Makes a capsule smaller where the program has no flag for that.
    shrink: Callable[[Path], None] | None = None


def script(name: str, *words: str) -> list[str]:
    return [DEBIAN_PYTHON, str(WORKLOADS / name), *words]


def clblast() -> Iterator[Run]:
    routines = {
        "S": "swap scal copy axpy dot nrm2 asum amax had axpyBatched gemv gbmv spmv "
        "trmv trsv ger spr syr2 gemm symm syrk trmm trsm omatcopy im2col col2im "
        "convgemm gemmBatched gemmStridedBatched",
        "D": "axpy dot gemv gemm",
        "C": "scal dotc hemv her2 hemm",
        "Z": "axpy gerc",
    }
    for precision, names in routines.items():
        for name in names.split():
            yield Run(precision + name, script("clblast_routines.py", precision, name))


def keep_first_items(capsule: Path) -> None:
    """clpeak's work-items each take at most 16 vectors of 16 floats, from the start."""
    items = 1024
    path = capsule / "capsule.json"
    manifest = json.loads(path.read_text())
    manifest["global"] = [min(manifest["global"][0], items)]
    for memory in manifest["memory"].values():
        size = memory["bytes"] = min(memory["bytes"], items * 1024)
        for raw in (memory[key]["raw"] for key in ("before", "after") if key in memory):
            os.truncate(capsule / raw["file"], size)
            raw.pop("xxh64", None)
        if "written" in memory:
            ranges = memory["written"]
            memory["written"] = [[a, min(b, size)] for a, b in ranges if a < size]
    path.write_text(json.dumps(manifest, indent=2))


def clpeak() -> Iterator[Run]:
    # It sizes its work by the device.
    small = {
        "POCL_MEMORY_LIMIT": "1",
        "POCL_MAX_PTHREAD_COUNT": "1",
        "POCL_MAX_WORK_GROUP_SIZE": "32",
    }
    tests = "global-bandwidth compute-sp compute-dp compute-integer compute-intfast"
    for test in tests.split():
        command = ["clpeak", "--platform", "0", "--device", "0", f"--{test}"]
        yield Run(test, command, small, shrink=keep_first_items)


def pyopencl() -> Iterator[Run]:
    for part in ["arithmetic", "functions", "random", "reductions", "scans", "sorts"]:
        yield Run(part, script("pyopencl_algorithms.py", part))


def opencv() -> Iterator[Run]:
    for part in ["arithmetic", "layout", "filters", "geometry", "features", "motion"]:
        # Left to itself, OpenCV takes only a GPU.
        device = {"OPENCV_OPENCL_DEVICE": "::0"}
        yield Run(part, script("opencv_operations.py", part), device)


def ffmpeg() -> Iterator[Run]:
    def upload(pixels: str, source: str = "testsrc") -> str:
        return f"{source}=s=128x96:d=0.5:r=10,format={pixels},hwupload"

    planar, packed, down = (
        upload("yuv420p"),
        upload("rgba"),
        "hwdownload,format=yuv420p",
    )
    simple = (
        "avgblur convolution dilation erosion prewitt roberts sobel transpose unsharp"
    )
    graphs = {name: f"{planar},{name}_opencl,{down}" for name in simple.split()}
    graphs |= {
        "unsharp-wide": f"{planar},unsharp_opencl=lx=19:ly=19,{down}",
        "nlmeans": f"{planar},nlmeans_opencl=r=3:p=3,{down}",
        "deshake": f"{planar},deshake_opencl=debug=1,{down}",
        "pad": f"{planar},pad_opencl=160:120:8:8,{down}",
        "colorkey": f"{packed},colorkey_opencl=red:0.3",
        "colorkey-blend": f"{packed},colorkey_opencl=red:0.3:0.2",
    }
    for pixels in ["yuv420p", "yuva420p"]:
        graphs[f"overlay-{pixels}"] = (
            f"{planar}[a];{upload(pixels, 'testsrc2')}[b];[a][b]overlay_opencl=8:8"
        )
    for method in ["near", "linear"]:
        graphs[f"remap-{method}"] = (
            f"{packed}[a];{upload('grayf32')}[x];{upload('grayf32')}[y];"
            f"[a][x][y]remap_opencl=interp={method}"
        )
    for way in [
        "fade",
        "wipeleft",
        "wiperight",
        "wipeup",
        "wipedown",
        "slideleft",
        "slideup",
    ]:
        graphs[f"xfade-{way}"] = (
            f"{packed}[a];{upload('rgba', 'testsrc2')}[b];"
            f"[a][b]xfade_opencl=transition={way}:duration=0.3:offset=0.1"
        )
    for name, graph in graphs.items():
        device = ["-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o"]
        rest = ["-filter_complex", graph, "-f", "null", "-"]
        yield Run(name, ["ffmpeg", "-v", "error", *device, *rest])


def hashcat() -> Iterator[Run]:
    attacks = {
        "md5-rules": ("0", "-a 0 -j l words"),
        "sha1-mask": ("100", "-a 3 -O hashc?l?l"),
        "sha256-pairs": ("1400", "-a 1 -O words words"),
        "md5crypt": ("500", "-a 0 words"),
        "bcrypt": ("3200", "-a 3 hashca?l"),
    }
    for name, (mode, attack) in attacks.items():
        asking = ["hashcat", "-m", mode, "--example-hashes", "--machine-readable"]
        answer = subprocess.run(asking, capture_output=True, text=True, check=True)
        example = json.loads(answer.stdout[answer.stdout.index("{") :])[mode]
        command = [
            *("hashcat", "-m", mode, "--force", "--quiet", "--session", name),
            *("--opencl-device-types", "1,2", "--backend-devices", "1"),
            *("--backend-ignore-cuda", "--backend-ignore-hip"),
            *("--potfile-disable", "--restore-disable", "--logfile-disable"),
            *("-n", "1", "-u", "32", "-T", "4", "--bitmap-min", "8"),
            *("hash", *attack.split()),
        ]
        files = {"hash": example["example_hash"], "words": "hash\ncat\nhashcat\n"}
        yield Run(name, command, files=files)


def piglit() -> Iterator[Run]:
    lists = list(Path("/usr/lib").glob("*/piglit/tests/cl.xml.gz"))
    if not lists:
        raise FileNotFoundError("piglit's list of tests is missing")
    root = lists[0].parent.parent
    for test in ElementTree.fromstring(gzip.decompress(lists[0].read_bytes())):
        name = test.attrib["name"].removeprefix("program@execute@")
        if name != test.attrib["name"]:
            file = root / test[0].attrib["value"].strip("'")
            tester = str(root / "bin" / "cl-program-tester")
            yield Run(name.replace("@", "-"), [tester, str(file)])


# With the Debian packages that each needs.
PACKAGES: dict[str, tuple[Callable[[], Iterator[Run]], str]] = {
    "clblast": (clblast, "libclblast-dev python3-pyopencl"),
    "clpeak": (clpeak, "clpeak"),
    "pyopencl": (pyopencl, "python3-pyopencl python3-mako"),
    "opencv": (opencv, "python3-opencv"),
    "ffmpeg": (ffmpeg, "ffmpeg"),
    "hashcat": (hashcat, "hashcat"),
    "piglit": (piglit, "piglit"),
}
