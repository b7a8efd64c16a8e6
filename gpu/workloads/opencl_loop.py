"""Launches a kernel of replay_timing.cl on the first GPU in a loop, as a program would.

Takes KERNEL, the number of floats in each of its three buffers, and the global size.
Prints the median of the launches' times. Needs nothing but the OpenCL loader.
"""

import ctypes
import json
import statistics
import sys
import time
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path

from opencl_registers import call, create, loader

GPU, PROFILING, READ_WRITE, COPY_HOST_PTR, START, END = 4, 2, 1, 32, 0x1282, 0x1283
GROUP, BATCH, SECONDS = 256, 50, 0.5


def first_gpu() -> c_void_p:
    platforms, device = (c_void_p * 16)(), c_void_p()
    call("clGetPlatformIDs", len(platforms), platforms, None)
    for platform in filter(None, platforms):
        if not loader.clGetDeviceIDs(c_void_p(platform), GPU, 1, byref(device), None):
            return device
    sys.exit("there is no GPU")


def duration(event: c_void_p) -> int:
    start, end = c_uint64(), c_uint64()
    for name, stamp in [(START, start), (END, end)]:
        call("clGetEventProfilingInfo", event, name, 8, byref(stamp), None)
    call("clReleaseEvent", event)
    return end.value - start.value


def main(name: str, count: int, items: int) -> None:
    device = first_gpu()
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, PROFILING)
    text = ctypes.c_char_p(Path(__file__).with_name("replay_timing.cl").read_bytes())
    program = create("clCreateProgramWithSource", context, 1, byref(text), None)
    call("clBuildProgram", program, 0, None, None, None, None)
    kernel = create("clCreateKernel", program, name.encode())
    for index in range(3):
        flags, size = READ_WRITE | COPY_HOST_PTR, c_size_t(4 * count)
        buffer = create("clCreateBuffer", context, flags, size, bytes(4 * count))
        call("clSetKernelArg", kernel, index, 8, byref(buffer))

    sizes = [1, None, byref(c_size_t(items)), byref(c_size_t(GROUP))]
    times: list[int] = []
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        events = [c_void_p() for _ in range(BATCH)]
        for event in events:
            call("clEnqueueNDRangeKernel", queue, kernel, *sizes, 0, None, byref(event))
        call("clFinish", queue)
        times += map(duration, events)
    print(json.dumps({"median_ns": statistics.median(times)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
