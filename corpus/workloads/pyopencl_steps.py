"""Launches 60 kernels through pyopencl on the first device, and prints a checksum."""

import hashlib
import importlib
from array import array

# By name, so that the type check gives the same verdict with and without the package.
cl = importlib.import_module("pyopencl")

LENGTH = 4096
ROUNDS = 20
SOURCE = """
__kernel void scramble(__global uint *values) {
    size_t i = get_global_id(0);
    values[i] = values[i] * 1664525u + 1013904223u;
}

__kernel void reverse(__global const uint *from, __global uint *to) {
    size_t i = get_global_id(0);
    to[get_global_size(0) - 1 - i] = from[i];
}
"""


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    first, second = cl.CommandQueue(context), cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()
    scramble, reverse = program.scramble, program.reverse

    values = array("I", range(LENGTH))
    size = LENGTH * values.itemsize
    front, back = (cl.Buffer(context, cl.mem_flags.READ_WRITE, size) for _ in range(2))
    done = cl.enqueue_copy(first, front, values)
    for _ in range(ROUNDS):
        # Two queues, ordered only by events: the result is right only if wait lists are.
        done = scramble(first, (LENGTH,), None, front, wait_for=[done])
        done = reverse(first, (LENGTH,), None, front, back, wait_for=[done])
        first.flush()
        done = scramble(second, (LENGTH,), None, back, wait_for=[done])
        second.flush()
        front, back = back, front
    cl.enqueue_copy(first, values, front, wait_for=[done])
    print("checksum", hashlib.sha256(values).hexdigest())


if __name__ == "__main__":
    main()
