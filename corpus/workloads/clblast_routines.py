"""clblast_routines.py PRECISION [ROUTINE…]: calls CLBlast's routines on small inputs.

PRECISION is S, D, C or Z. Each argument is chosen by its name in CLBlast's header.
"""

import ctypes
import importlib
import re
import sys
from pathlib import Path
from typing import Any

# By name, so that the type check gives the same verdict with and without the packages.
cl = importlib.import_module("pyopencl")
numpy = importlib.import_module("numpy")

HEADER = Path("/usr/include/clblast_c.h")
NOT_IMPLEMENTED = -1024
TYPES = {"S": "float32", "D": "float64", "C": "complex64", "Z": "complex128"}
BITS = {"S": 32, "D": 64, "C": 3232, "Z": 6464}
# The fast kernels need whole tiles, and the general ones run for other sizes.
SIDES = [64, 37]
BATCHES = 2
CHOICES = {
    "layout": (102, 101),
    "a_transpose": (111, 112),
    "ab_transpose": (111, 112),
    "b_transpose": (111, 112),
    "triangle": (121, 122),
    "diagonal": (131, 132),
    "side": (141, 142),
    "kernel_mode": (151, 152),
}
SIZES = {
    **dict.fromkeys(["kl", "ku", "channels", "kernel_h", "kernel_w"], 3),
    **dict.fromkeys(["height", "width", "num_kernels"], 8),
    "batch_count": BATCHES,
}


def pair(part: Any) -> Any:
    fields = [("real", part), ("imaginary", part)]
    return type("Complex", (ctypes.Structure,), {"_fields_": fields})


SCALARS = {
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "cl_float2": pair(ctypes.c_float),
    "cl_double2": pair(ctypes.c_double),
}


class Caller:
    def __init__(self, precision: str) -> None:
        self.library = ctypes.CDLL("libclblast.so.1")
        self.precision, self.device = precision, cl.get_platforms()[0].get_devices()[0]
        self.queue = cl.CommandQueue(cl.Context([self.device]))
        self.buffers: list[Any] = []

    def buffer(self, side: int) -> int:
        values = (numpy.arange(BATCHES * side * side) % 13 + 1) / 64
        # A heavy diagonal keeps the solvers' results finite.
        values[:: side + 1] += 8
        host = values.astype(TYPES[self.precision])
        flags = cl.mem_flags.COPY_HOST_PTR
        self.buffers.append(cl.Buffer(self.queue.context, flags, hostbuf=host))
        return int(self.buffers[-1].int_ptr)

    def argument(self, routine: str, kind: str, name: str, side: int, turn: int) -> Any:
        if name in CHOICES:
            return CHOICES[name][turn if name != "layout" else 0]
        if kind == "cl_mem":
            return ctypes.c_void_p(self.buffer(side))
        if kind in SCALARS:
            one = SCALARS[kind](0.5)
            return (SCALARS[kind] * BATCHES)(one, one) if name.endswith("s") else one
        if name == "queue":
            return ctypes.pointer(ctypes.c_void_p(self.queue.int_ptr))
        if name == "event":
            return None
        if name.endswith("_offsets"):
            return (ctypes.c_size_t * BATCHES)(0, side * side)
        if name in ("m", "n", "k") or name.endswith("_ld"):
            is_band = name == "k" and routine.endswith("bmv")
            is_long = (
                re.search("axpy$|had|scal|copy$|swap", routine) and "mat" not in routine
            )
            return ctypes.c_size_t(3 if is_band else side * side if is_long else side)
        if name.endswith("_stride"):
            return ctypes.c_size_t(side * side)
        return ctypes.c_size_t(0 if name.endswith("_offset") else SIZES.get(name, 1))

    def call(self, routine: str, parameters: list[tuple[str, str]]) -> None:
        for side, turn in ((side, turn) for side in SIDES for turn in (0, 1)):
            if "gemm" in routine:
                self.set_least_tiled_size(turn * 1024)
            given = [self.argument(routine, *it, side, turn) for it in parameters]
            status = getattr(self.library, f"CLBlast{routine}")(*given)
            self.queue.finish()
            self.buffers.clear()
            if status not in (0, NOT_IMPLEMENTED):
                sys.exit(f"CLBlast{routine} returned {status}")

    def set_least_tiled_size(self, size: int) -> None:
        status = self.library.CLBlastOverrideParameters(
            ctypes.c_void_p(self.device.int_ptr),
            b"GemmRoutine",
            BITS[self.precision],
            ctypes.c_size_t(1),
            (ctypes.c_char_p * 1)(b"XGEMM_MIN_INDIRECT_SIZE"),
            (ctypes.c_size_t * 1)(size),
        )
        if status != 0:
            sys.exit(f"CLBlastOverrideParameters returned {status}")


def main() -> None:
    precision, *wanted = sys.argv[1:]
    caller = Caller(precision)
    declaration = rf"CLBlast(i?{precision})([a-z]\w*)\(([^)]*)\)"
    for prefix, name, parameters in re.findall(declaration, HEADER.read_text()):
        if name in wanted:
            typed = re.findall(r"(\w+)[ *]+(\w+)(?:,|$)", parameters)
            caller.call(prefix + name, typed)


if __name__ == "__main__":
    main()
