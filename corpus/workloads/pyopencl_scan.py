"""pyopencl_scan.py PLATFORM: two running sums by pyopencl's scan, and the last value."""

import importlib
import sys

# By name, so that the type check gives the same verdict with and without the packages.
cl, array, scan = (
    importlib.import_module(f"pyopencl{name}") for name in ["", ".array", ".scan"]
)
numpy = importlib.import_module("numpy")

LENGTH = 20_000


def main() -> None:
    platform = next(it for it in cl.get_platforms() if sys.argv[1] in it.name)
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    running_sum = scan.InclusiveScanKernel(context, numpy.int32, "a+b", "0")
    values = array.to_device(queue, (numpy.arange(LENGTH) * 7 % 11).astype("int32"))
    for _ in range(2):
        running_sum(values)
    print("result", values.get()[-1])


if __name__ == "__main__":
    main()
