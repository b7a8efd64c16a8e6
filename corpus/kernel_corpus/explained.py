"""The corpus's true findings and harmless differences, each judged by a model from the source."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any


@dataclass(frozen=True)
class Explained:
    # A pattern for PACKAGE/RUN/KERNEL.
    kernels: str
    # A finding's id, or `output` for a difference from the plain run.
    finding: str
    # A part of the line that the finding shows.
    source: str
    reason: str


EXPLAINED = [
    Explained(
        "ffmpeg/*/unsharp_global",
        "out-of-bounds",
        "read_imagef",
        "reads around the edge through a sampler with no addressing mode",
    ),
    Explained(
        "ffmpeg/*/remap_*",
        "out-of-bounds",
        "read_imagef",
        "reads where the map points, and only then drops the pixels outside",
    ),
    Explained(
        "ffmpeg/*/pad",
        "out-of-bounds",
        "write_imagef",
        "is launched on more rows than the image has",
    ),
    Explained(
        "ffmpeg/*/match_descriptors",
        "output",
        "",
        "copies a struct whose padding is never set",
    ),
    Explained(
        "opencv/*/dis_patch_inverse_search_*",
        "data-race",
        "S_ptr[",
        "all of a group read and write one element, with only local fences between",
    ),
    Explained(
        "opencv/*/lkSparse",
        "data-race",
        "nextPts[",
        "one work-item writes what all have read, with only local fences between",
    ),
    Explained(
        "opencv/*/fastNlMeansDenoising",
        "data-race",
        "",
        "global scratch has only local fences, and the last sums have no barrier",
    ),
    Explained(
        "opencv/*/stereoBM",
        "data-race",
        "cost[0]",
        "two halves of a group use neighbouring cells between the same barriers",
    ),
    Explained(
        "opencv/*/stage1_with_sobel",
        "uninitialized-read",
        "mag[",
        "groups at the edge leave a row of their halo unset",
    ),
    Explained(
        "opencv/*/calcLut",
        "division-by-zero",
        "256 / residual",
        "divides before it tests the divisor",
    ),
    Explained(
        "opencv/*/pyrUp_cols2",
        "out-of-bounds",
        "vload4",
        "loads four bytes at the last pixels",
    ),
    Explained(
        "opencv/layout/*2*",
        "out-of-bounds",
        "vload4",
        "loads four channels of the last three-channel pixel",
    ),
    Explained(
        "opencv/*/FAST_*", "output", "", "lists points in the order of its atomics"
    ),
    Explained(
        "opencv/*/make_point_list",
        "output",
        "",
        "lists points in the order of its atomics",
    ),
    Explained(
        "opencv/*/laplacian",
        "output",
        "",
        "PoCL 3.1 miscompiles the plain kernel; the probe agrees with PoCL 5",
    ),
    Explained(
        "pyopencl/*/scan_lev?",
        "uninitialized-read",
        "psc_l",
        "in a last, partial unit all work-items read, and the idle ones drop the value",
    ),
    Explained(
        "pyopencl/*/scan_lev?",
        "data-race",
        "psc_partial_scan_buffer",
        "reads another work-item's result after a barrier with only a local fence",
    ),
    Explained(
        "pyopencl/*/init_ranlux",
        "output",
        "",
        "copies a struct with members that are never set",
    ),
    Explained(
        "piglit/vload*/vload*_offset",
        "out-of-bounds",
        "loc[i] =",
        "the test copies more elements than its buffer has",
    ),
    Explained("piglit/builtin-*", "nan", "", "the test feeds or expects a NaN"),
    Explained("piglit/scalar-arithmetic-*/minus", "nan", "", "the test feeds a NaN"),
    Explained(
        "piglit/clz-optimizations/v_*_u16",
        "out-of-bounds",
        "[id]",
        "the test launches 34 work-items on buffers of 18 elements",
    ),
    Explained(
        "piglit/bswap/v_bswap_v2u16",
        "out-of-bounds",
        "[id]",
        "the test launches 24 work-items on buffers of 8 elements",
    ),
    Explained(
        "piglit/pyrit-wpa-psk/opencl_pmk_kernel",
        "out-of-bounds",
        "outbuffer[idx].pmk2",
        "the test gives a struct of 40 bytes a buffer of 32",
    ),
    Explained(
        "piglit/constant-load/*",
        "out-of-bounds",
        "out[0]",
        "the test gives an `int2` a buffer of four bytes",
    ),
    Explained(
        "piglit/atomic_*cmpxchg-local/simple_*",
        "out-of-bounds",
        "SIMPLE_TEST",
        "the test gives two elements the room of one",
    ),
    Explained(
        "piglit/atomic_*/threads*",
        "output",
        "",
        "what an atomic returns depends on the order of the work-items",
    ),
]


def explanation(capsule: str, finding: dict[str, Any]) -> Explained | None:
    name = f"{capsule.rpartition('/')[0]}/{finding['kernel']}"
    matches = (
        known
        for known in EXPLAINED
        if known.finding == finding["id"]
        and known.source in finding["source"]
        and fnmatchcase(name, known.kernels)
    )
    return next(matches, None)


def harmless_difference(capsule: str) -> Explained | None:
    """`capsule` is PACKAGE/RUN/KERNEL-LAUNCH.capsule."""
    kernel = capsule.rpartition("/")[2].rpartition("-")[0]
    return explanation(capsule, {"id": "output", "kernel": kernel, "source": ""})
