"""pyopencl_algorithms.py PART: runs the kernels that one part of pyopencl generates."""

import importlib
import sys
from typing import Any

# By name, so that the type check gives the same verdict with and without the packages.
cl = importlib.import_module("pyopencl")
numpy = importlib.import_module("numpy")
array, algorithm, clmath, clrandom, scan, bitonic, tools = (
    importlib.import_module(f"pyopencl.{name}")
    for name in [
        "array",
        "algorithm",
        "clmath",
        "clrandom",
        "scan",
        "bitonic_sort",
        "tools",
    ]
)

LENGTH = 1500


def numbers(queue: Any, kind: str, length: int = LENGTH) -> Any:
    return array.to_device(queue, (numpy.arange(length) * 7 % 23 + 1).astype(kind))


def arithmetic(queue: Any) -> None:
    for kind in ["float32", "int32", "complex64"]:
        a, b = numbers(queue, kind), numbers(queue, kind)
        _ = a + b, a * b, a / b, 2 * a + 1, -a, abs(a), 3 / a, a.astype("complex128")
    a, b = numbers(queue, "int16"), numbers(queue, "uint8")
    _ = a & b, a | 3, ~a, a < b, a == 3, array.if_positive(a, a, a), a.reverse()
    z = numbers(queue, "complex64")
    _ = z.conj(), z.real, z.imag, z**2, clmath.exp(z), clmath.sqrt(z)
    places = array.arange(queue, LENGTH, dtype="int32")
    array.multi_put([array.take(a, places)], places, dest_shape=(LENGTH,))
    _ = array.diff(a), array.concatenate([a, a]), array.zeros_like(a)


def functions(queue: Any) -> None:
    x = numbers(queue, "float64")
    for name in [
        "sin",
        "tanh",
        "log10",
        "cbrt",
        "erf",
        "lgamma",
        "ceil",
        "frexp",
        "modf",
    ]:
        getattr(clmath, name)(x)
    _ = clmath.fmod(x, x), clmath.ldexp(x, x), clmath.atan2(x, x)
    _ = clmath.bessel_jn(2, x), clmath.bessel_yn(2, x)
    clmath.hankel_01(numbers(queue, "complex128"))


def random(queue: Any) -> None:
    for generator in [clrandom.PhiloxGenerator, clrandom.ThreefryGenerator]:
        source = generator(queue.context, seed=1)
        source.uniform(queue, LENGTH, "float32")
        source.uniform(queue, LENGTH, "int64", a=0, b=100)
        source.normal(queue, LENGTH, "float64")
    source = clrandom.RanluxGenerator(queue, num_work_items=64, seed=1)
    source.uniform(queue, LENGTH, "float32")
    source.normal(queue, LENGTH, "float32")
    source.synchronize(queue)


def reductions(queue: Any) -> None:
    for kind in ["float32", "int64"]:
        a = numbers(queue, kind, 20_000)
        _ = array.sum(a), array.dot(a, a), array.min(a), array.max(a)
    z, places = numbers(queue, "complex64"), numbers(queue, "int32")
    _ = array.vdot(z, z), array.subset_dot(places, places, places)
    _ = places.any(), places.all()


def scans(queue: Any) -> None:
    a = numbers(queue, "int32", 20_000)
    array.cumsum(a)
    scan.ExclusiveScanKernel(queue.context, "float32", "a+b", "0")(a.astype("float32"))
    for kind in [scan.GenericScanKernel, scan.GenericDebugScanKernel]:
        kind(
            queue.context,
            numpy.int32,
            arguments="__global int *ary, __global int *out",
            input_expr="ary[i]",
            scan_expr="across_seg_boundary ? b : a + b",
            neutral="0",
            is_segment_start_expr="ary[i] == 5",
            output_statement="out[i] = item",
        )(a, array.empty_like(a))
    algorithm.copy_if(a, "ary[i] > 9")
    algorithm.partition(a, "ary[i] > 9")
    algorithm.unique(a)


def sorts(queue: Any) -> None:
    context, a = queue.context, numbers(queue, "int32")
    algorithm.RadixSort(context, "int *ary", "ary[i]", ["ary"])(a, key_bits=6)
    bitonic.BitonicSort(context)(numbers(queue, "float32", 1024))
    source = """
    void generate(LIST_ARG_DECL USER_ARG_DECL index_type i) {
        for (int j = 0; j < i % 4; j++) APPEND_found(j);
    }"""
    lists = [("found", numpy.int32)]
    algorithm.ListOfListsBuilder(context, lists, source, arg_decls=[])(queue, LENGTH)
    members = numpy.dtype([("key", "int32"), ("weight", "float64")])
    tools.match_dtype_to_c_struct(queue.device, "entry", members, context)


PARTS = [arithmetic, functions, random, reductions, scans, sorts]


def main() -> None:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    {part.__name__: part for part in PARTS}[sys.argv[1]](queue)
    queue.finish()


if __name__ == "__main__":
    main()
