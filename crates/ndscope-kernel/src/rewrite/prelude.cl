// What every probe starts with. Its names begin with `__nd`, which no program may use.
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#if __OPENCL_C_VERSION__ >= 120
#define __nd_static static
#else
#define __nd_static
#endif

// The optimiser may move the address of a kernel's `__local` variable into a static function,
// where PoCL then fails to replace it.
#if __nd_IS_CPU
#define __nd_helper
#define __nd_shared __attribute__((weak))
#else
#define __nd_helper __nd_static
#define __nd_shared __nd_static
#endif

#define __nd_inline __nd_static __attribute__((always_inline))
// Inlining these at every site would make large kernels take minutes to compile. They must not
// ask for the work-item's ids, or PoCL inlines them all the same.
#define __nd_apart __nd_shared __attribute__((noinline))

// Always true. PoCL puts barriers into a loop whose condition is the same for all work-items,
// sometimes even if only some of them come to it. Only the kernel asks for the id, or PoCL would
// inline every function that has a loop.
#define __nd_is_item() (!__nd_IS_CPU || __nd->is_item)

__nd_inline bool __nd_ask_is_item(void) {
    return get_local_id(0) < 0x100000;
}

// The kernel's variables may hide the usual names.
typedef uchar __nd_byte;
typedef uint __nd_uint;
typedef ulong __nd_ulong;

// These number things with x first, from 0.
__nd_inline ulong __nd_item(void) {
    return get_global_id(0) - get_global_offset(0)
        + get_global_size(0) * (get_global_id(1) - get_global_offset(1)
        + get_global_size(1) * (get_global_id(2) - get_global_offset(2)));
}

__nd_inline size_t __nd_local_index(void) {
    return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

#define __nd_local_item() ((__nd_uint)__nd_local_index())

__nd_inline ulong __nd_group(void) {
    return get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
}

__nd_inline uint __nd_group_items(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

__nd_inline ulong __nd_groups(void) {
    return get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
}

__nd_inline void __nd_barrier(void) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

__nd_inline void __nd_add(volatile __global ulong *sum, ulong more) {
#ifdef cl_khr_int64_base_atomics
    atom_add(sum, more);
#else
    volatile __global uint *halves = (volatile __global uint *)sum;
    uint low = more, high = (more >> 32) + (atomic_add(halves, low) > ~low);
    if (high)
        atomic_add(halves + 1, high);
#endif
}

// Takes `words` of a buffer whose first word counts those taken, and whose second the refusals.
__nd_inline __global ulong *__nd_take(__global ulong *buffer, uint room, uint words) {
    volatile __global uint *taken = (volatile __global uint *)buffer;
    uint at = *taken < room ? atomic_add(taken, words) : room;
    if (at + words <= room)
        return buffer + 2 + at;
    __nd_add(buffer + 1, 1);
    return 0;
}
