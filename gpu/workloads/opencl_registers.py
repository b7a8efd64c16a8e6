"""Builds and launches the kernels of registers.cl on NVIDIA's OpenCL, and prints JSON.

The arguments are keys of KERNELS, whose build logs are printed, and these words:
`resident` measures how many groups a compute unit holds, `verbose` adds -cl-nv-verbose to
the builds after it, and `die` ends the process by SIGKILL.
"""

import ctypes
import json
import os
import signal
import sys
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_ulong, c_void_p
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).with_name("registers.cl").read_bytes()
BUFFER_BYTES = 1 << 20
# Enough of each kernel for a finding.
BUSY_S = 0.1
CL_PLATFORM_NAME, CL_DEVICE_MAX_COMPUTE_UNITS = 0x902, 0x1002
CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BINARIES = 0x1165, 0x1166
CL_PROGRAM_BUILD_LOG = 0x1183


@dataclass(frozen=True)
class Kernel:
    defines: str
    options: str = ""
    route: str = "source"
    group: int | None = 128


CAP = "-cl-nv-maxrregcount"
REQUIRED = "-DATTRIBUTE=__attribute__((reqd_work_group_size(1024,1,1)))"
KERNELS = {
    "roomy": Kernel("-DHELD=100"),
    "capped": Kernel("-DHELD=100", f"{CAP}=64"),
    "barely_capped": Kernel("-DHELD=100", f"{CAP}=104"),
    "crowded": Kernel("-DHELD=300"),
    "required": Kernel(f"-DHELD=100 {REQUIRED}", group=1024),
    "calling": Kernel("-DHELD=100 -DAPART", f"{CAP}=32"),
    "among_others": Kernel("-DHELD=100 -DAPART -DOTHERS -nv-line-info", f"{CAP}=32"),
    "required_among_others": Kernel(f"-DHELD=100 -DOTHERS {REQUIRED}", group=1024),
    "unoptimized": Kernel("-DHELD=100", "-cl-nv-opt-level=0"),
    "linked": Kernel("-DHELD=100", f"{CAP}=48", route="link"),
    "reloaded": Kernel("-DHELD=100", f"{CAP}=40", route="binary"),
    "ungrouped": Kernel("-DHELD=20", group=None),
    "binned": Kernel(""),
}

loader = ctypes.CDLL("libOpenCL.so.1")


def call(name: str, *arguments: object) -> None:
    status = getattr(loader, name)(*arguments)
    if status != 0:
        sys.exit(f"{name} gave {status}")


def create(name: str, *arguments: object) -> c_void_p:
    function, status = getattr(loader, name), c_int()
    function.restype = c_void_p
    made = c_void_p(function(*arguments, byref(status)))
    if status.value != 0:
        sys.exit(f"{name} gave {status.value}")
    return made


def ask(name: str, *arguments: object) -> bytes:
    size = c_size_t()
    call(name, *arguments, c_size_t(0), None, byref(size))
    answer = ctypes.create_string_buffer(size.value)
    call(name, *arguments, size, answer, None)
    return answer.raw


class Gpu:
    def __init__(self) -> None:
        platforms, self.device = (c_void_p * 16)(), c_void_p()
        call("clGetPlatformIDs", len(platforms), platforms, None)
        for platform in map(c_void_p, filter(None, platforms)):
            if ask("clGetPlatformInfo", platform, CL_PLATFORM_NAME).startswith(
                b"NVIDIA"
            ):
                call(
                    "clGetDeviceIDs", platform, c_ulong(4), 1, byref(self.device), None
                )
        self.devices = (1, byref(self.device))
        self.context = create("clCreateContext", None, *self.devices, None, None)
        self.queue = create(
            "clCreateCommandQueue", self.context, self.device, c_ulong()
        )
        size = c_size_t(BUFFER_BYTES)
        self.cells = create("clCreateBuffer", self.context, c_ulong(1), size, None)

    def build(self, name: str, kernel: Kernel, more: str = "") -> c_void_p:
        text = byref(c_char_p(SOURCE))
        program = create("clCreateProgramWithSource", self.context, 1, text, None)
        first = f"-DNAME={name} {kernel.defines} ".encode()
        last = f"{kernel.options} {more}".encode()
        if kernel.route == "link":
            call("clCompileProgram", program, *self.devices, first, 0, *[None] * 4)
            inputs = (last, 1, byref(program), None, None)
            return create("clLinkProgram", self.context, *self.devices, *inputs)
        if kernel.route == "binary":
            call("clBuildProgram", program, *self.devices, first, None, None)
            program, first = self.reload(program), b""
        call("clBuildProgram", program, *self.devices, first + last, None, None)
        return program

    def reload(self, program: c_void_p) -> c_void_p:
        sizes = ask("clGetProgramInfo", program, CL_PROGRAM_BINARY_SIZES)
        size = c_size_t(int.from_bytes(sizes, "little"))
        binary = ctypes.create_string_buffer(size.value)
        place = byref(ctypes.cast(binary, c_void_p))
        call("clGetProgramInfo", program, CL_PROGRAM_BINARIES, c_size_t(8), place, None)
        inputs = (byref(size), place, None)
        return create("clCreateProgramWithBinary", self.context, *self.devices, *inputs)

    def launch(
        self, kernel: c_void_p, rounds: int, items: int, group: int | None
    ) -> int:
        """Starts from zeros, and returns the buffer's first integer."""
        host = (c_int * (BUFFER_BYTES // 4))()
        whole = (
            self.cells,
            1,
            c_size_t(0),
            c_size_t(BUFFER_BYTES),
            host,
            0,
            None,
            None,
        )
        call("clEnqueueWriteBuffer", self.queue, *whole)
        call("clSetKernelArg", kernel, 0, c_size_t(8), byref(self.cells))
        call("clSetKernelArg", kernel, 1, c_size_t(4), byref(c_int(rounds)))
        sizes = (byref(c_size_t(items)), byref(c_size_t(group)) if group else None)
        call(
            "clEnqueueNDRangeKernel", self.queue, kernel, 1, None, *sizes, 0, None, None
        )
        call("clEnqueueReadBuffer", self.queue, *whole)
        return int(host[0])


def resident(gpu: Gpu) -> list[tuple[str, int, int, int]]:
    """The kernel, the group's size, its local bytes, and the most groups seen together."""
    answer = ask("clGetDeviceInfo", gpu.device, CL_DEVICE_MAX_COMPUTE_UNITS)
    groups, rows = 40 * int.from_bytes(answer, "little"), []
    for held in (8, 40, 100):
        name = f"resident_{held}"
        program = gpu.build(name, Kernel(f"-DRESIDENT -DHELD={held}"))
        kernel = create("clCreateKernel", program, name.encode())
        for group in (32, 96, 128, 256, 384):
            # On an H200, the bytes that the driver adds cost a group between the last two.
            for local in (4096, 8192, 32768, 18428, 18432):
                call("clSetKernelArg", kernel, 2, c_size_t(local), None)
                seen = gpu.launch(kernel, 0, groups * group, group)
                rows.append((name, group, local, seen))
    return rows


def main() -> None:
    gpu, more = Gpu(), ""
    results: dict[str, object] = {}
    for word in sys.argv[1:]:
        if word == "verbose":
            more = "-cl-nv-verbose"
        elif word == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        elif word == "resident":
            results[word] = resident(gpu)
        else:
            program = gpu.build(word, KERNELS[word], more)
            kernel = create("clCreateKernel", program, word.encode())
            until = time.monotonic() + BUSY_S
            while time.monotonic() < until:
                gpu.launch(kernel, 1000, 1 << 19, KERNELS[word].group)
            log = ask(
                "clGetProgramBuildInfo", program, gpu.device, CL_PROGRAM_BUILD_LOG
            )
            results[word] = log.rstrip(b"\0").decode()
    print(json.dumps(results))


if __name__ == "__main__":
    main()
