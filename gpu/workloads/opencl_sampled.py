"""Takes the steps of programs/sampled.cu on the first OpenCL GPU, and prints the same."""

import ctypes
import json
import os
import signal
import sys
import time
from ctypes import byref, c_size_t, c_uint
from pathlib import Path

from opencl_loop import GROUP, READ_WRITE, first_gpu
from opencl_registers import CL_DEVICE_MAX_COMPUTE_UNITS, call, create

BYTES, UPLOAD_BYTES, PASSES, GROUPS_FOR_A_UNIT = 1 << 30, 1 << 28, 8, 8


def main(steps: list[str]) -> None:
    device, units = first_gpu(), c_uint()
    call("clGetDeviceInfo", device, CL_DEVICE_MAX_COMPUTE_UNITS, 4, byref(units), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, 0)
    text = ctypes.c_char_p(Path(__file__).with_name("sampled.cl").read_bytes())
    program = create("clCreateProgramWithSource", context, 1, byref(text), None)
    options = f"-DBYTES={BYTES} -DPASSES={PASSES}".encode()
    call("clBuildProgram", program, 0, None, options, None, None)
    buffers = [
        create("clCreateBuffer", context, READ_WRITE, c_size_t(BYTES), None)
        for _ in range(2)
    ]
    kernels = {}
    for name in ["stream", "crunch", "blink"]:
        kernels[name] = create("clCreateKernel", program, name.encode())
        for index, buffer in enumerate(buffers):
            call("clSetKernelArg", kernels[name], index, 8, byref(buffer))
    host = bytes(UPLOAD_BYTES)

    def take(step: str) -> None:
        if step in kernels:
            groups = 1 if step == "blink" else units.value * GROUPS_FOR_A_UNIT
            sizes = [1, None, byref(c_size_t(groups * GROUP)), byref(c_size_t(GROUP))]
            call("clEnqueueNDRangeKernel", queue, kernels[step], *sizes, 0, None, None)
        elif step == "upload":
            what = [c_size_t(0), c_size_t(UPLOAD_BYTES), host]
            call("clEnqueueWriteBuffer", queue, buffers[1], 1, *what, 0, None, None)
        elif step == "pause":
            time.sleep(0.001)
        elif step == "kill":
            os.kill(os.getpid(), signal.SIGKILL)

    start = time.monotonic_ns()
    for word in steps:
        step, _, times = word.partition(":")
        for _ in range(int(times or 1)):
            take(step)
        call("clFinish", queue)
    taken = time.monotonic_ns() - start
    print(json.dumps({"loop_ns": taken, "stream_bytes": PASSES * BYTES}))


if __name__ == "__main__":
    main(sys.argv[1:])
