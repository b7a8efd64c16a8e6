// A shadow word tells who made an access. From its highest bits down, it has:
//   the group, in global memory; the epoch, which counts barriers; the work-item within its group;
//   the access's mark, from 1; whether it tolerates atomics; a hash of the value that was written.
// In place of a work-item, an asynchronous copy has its highest bit, and the waits so far.
#define __nd_TOLERANT 1024UL
#define __nd_MARK 2048UL
#define __nd_ITEM (__nd_MARK << __nd_MARK_BITS)

// What `shadow.rs` asks of an access.
#define __nd_CONTESTED 1
#define __nd_READS 2
#define __nd_WRITES 4
#define __nd_ATOMIC 8
#define __nd_HAS_READERS 16
#define __nd_HAS_ATOMICS 32
#define __nd_MAY_BE_UNSET 64
#define __nd_RECORD 128
#define __nd_NO_CELLS 256
#define __nd_COPY 512

__nd_inline void __nd_start_stamps(__nd_CONTEXT) {
    uint item_bits = __nd_HAS_COPIES ? 16 : 32 - clz(__nd_group_items() - 1);
    __nd->epoch_unit = __nd_ITEM << item_bits;
    __nd->group_shift = clz((__nd_groups() - 1) | 1);
    __nd->local_stamp = __nd_local_item() * __nd_ITEM + __nd->epoch_unit;
    __nd->global_stamp = __nd_local_item() * __nd_ITEM | __nd_group() << __nd->group_shift;
    __nd->waits = 0;
}

// A barrier orders only the memory that it names. The shadows need both kinds ordered.
__nd_inline uint __nd_pass(__nd_CONTEXT, uint fences) {
    if (fences & CLK_LOCAL_MEM_FENCE)
        __nd->local_stamp += __nd->epoch_unit;
    if (fences & CLK_GLOBAL_MEM_FENCE && __nd_HAS_GLOBAL_RACES) {
        ulong next = __nd->global_stamp + __nd->epoch_unit;
        if (__nd_holds(!((next ^ __nd->global_stamp) >> __nd->group_shift), __nd_TOO_MANY_EPOCHS, 0, 0, 0, 0))
            __nd->global_stamp = next;
    }
    return fences | CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE;
}

__nd_inline ulong __nd_copy_stamp(__nd_CONTEXT, ulong stamp) {
    return stamp & -__nd->epoch_unit | (0x8000 | __nd->waits & 0x7fff) * __nd_ITEM;
}

// Whether nothing orders the access that left `word` before this one.
__nd_inline bool __nd_is_beside(__nd_CONTEXT, bool is_global, ulong word, ulong own) {
    ulong difference = word ^ own;
    if (is_global && word < __nd_MARK)
        return 0;
    if (is_global && difference >> __nd->group_shift)
        return 1;
    if (__nd_HAS_COPIES && word & 0x8000 * __nd_ITEM && (word ^ __nd_copy_stamp(__nd, own)) >= __nd_ITEM)
        return 0;
    return difference - __nd_ITEM < __nd->epoch_unit - __nd_ITEM;
}

// From 1 to 1023.
__nd_inline uint __nd_hash(__private const uchar *value, uint bytes) {
    uint hash = 0;
#pragma unroll
    for (uint at = 0; at < bytes; at++)
        hash = at % 4 ? hash ^ (uint)value[at] << at % 4 * 8 : rotate(hash * 0x9e3779b1, 13u) * (at != 0) ^ value[at];
    hash = (hash ^ hash >> 16) * 0x9e3779b1 >> 22;
    return hash ? hash : 1;
}

// The table has where each object's ranges start, and then the ranges in order.
__nd_own bool __nd_was_unwritten(__global const ulong *table, uint object, ulong offset, uint bytes) {
    ulong low = table[object] / 2, high = table[object + 1] / 2, end = high;
    while (low < high) {
        ulong middle = (low + high) / 2;
        if (table[2 * middle + 1] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && table[2 * low] < offset + bytes;
}

#if __nd_IS_DETAILED
#define __nd_race(site, is_global, offset, object, other) \
    __nd_fault(site, offset, object, \
        other / __nd_MARK % (1 << __nd_MARK_BITS) | (ulong)(is_global && other >> __nd->group_shift != __nd_group()) << 32, \
        __nd_item_of(is_global ? other >> __nd->group_shift : __nd_group(), \
            __nd_HAS_COPIES && other & 0x8000 * __nd_ITEM ? 0 : (other & __nd->epoch_unit - 1) / __nd_ITEM))
#else
#define __nd_race(site, is_global, offset, object, other) __nd_fault(site, 0, 0, 0, 0)
#endif
