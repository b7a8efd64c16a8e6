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

// The count stops at its highest value, under which no copy is taken to be pending.
__nd_inline ulong __nd_copy_stamp(__nd_CONTEXT, ulong stamp) {
    return stamp & -__nd->epoch_unit | (0x8000 | min(__nd->waits, 0x7fffu)) * __nd_ITEM;
}

// Whether nothing orders the access that left `word` before this one.
__nd_inline bool __nd_is_beside(__nd_CONTEXT, bool is_global, ulong word, ulong own) {
    ulong difference = word ^ own;
    if (is_global && word < __nd_MARK)
        return 0;
    if (is_global && difference >> __nd->group_shift)
        return 1;
    // Only a wait ends a copy.
    if (__nd_HAS_COPIES && word & 0x8000 * __nd_ITEM)
        return __nd->waits < 0x7fff && word / __nd_ITEM % 0x8000 == __nd->waits;
    return difference - __nd_ITEM < __nd->epoch_unit - __nd_ITEM;
}

__nd_inline uint __nd_word(__private const uchar *value, uint bytes) {
    return value[0] | (bytes > 1 ? value[1] << 8 : 0) | (bytes > 2 ? value[2] << 16 | value[3] << 24 : 0);
}

// From 1 to 1023.
__nd_inline uint __nd_hash(__private const uchar *value, uint bytes) {
    uint hash = __nd_word(value, bytes);
    if (bytes > 4)
        hash += __nd_word(value + 4, 4) * 0x85ebca6b;
    if (bytes > 8)
        hash += __nd_word(value + 8, 4) * 0xc2b2ae35 + __nd_word(value + 12, 4) * 0x27d4eb2f;
    return max((hash ^ hash >> 16) * 0x9e3779b1 >> 22, 1u);
}

// The table has where each object's ranges start, and then the ranges in order.
__nd_apart bool __nd_was_unwritten(__global const ulong *table, uint object, ulong offset, uint bytes) {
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

#define __nd_race(site, is_global, offset, object, other) \
    __nd_fault(site, offset, object, \
        other / __nd_MARK % (1 << __nd_MARK_BITS) | (other & __nd->epoch_unit - 1) / __nd_ITEM << 32, \
        is_global && (other ^ __nd->global_stamp) >> __nd->group_shift ? (other >> __nd->group_shift) + 1 : 0)
