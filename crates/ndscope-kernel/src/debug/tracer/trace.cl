// Where a group is led through its barriers in lockstep, a variable of this name hides it.
enum { __nd_waits = 0 };

// PoCL adds barriers of its own around the kernel's. If a branch comes straight after one, the whole
// group goes the way of its first work-item. So there, each step begins with a store that cannot be
// moved, and the recorder adds no branches.
#define __nd_count_step(number) (__nd_SHUNS_BRANCHES ? (void)(__nd->site = number) : (void)0, __nd->steps += !__nd_waits)
#define __nd_goes_on (__nd->steps < __nd->limit)
// All of a group must leave a loop with a barrier in the same turn.
#define __nd_all_go_on (++__nd->turns < __nd->limit)
#define __nd_count_barrier() (void)(__nd->epoch += __nd_goes_on & !__nd_waits)
#define __nd_mix(hash, bits) (((hash) ^ (hash) >> 29 ^ (bits)) * 0x9e3779b97f4a7c15UL + 1)
#define __nd_next_visit(last, epoch) ((last) >> 32 == (__nd_uint)(epoch) ? (last) + 1 : (epoch) << 32 | 1)

#if __nd_SHUNS_BRANCHES
__nd_apart
#else
__nd_inline
#endif
void __nd_tell_sizes(__global ulong *head, ulong item, ulong x, ulong y, ulong z) {
    if (!item)
        vstore3((ulong3)(x, y, z), 0, head + __nd_LOCAL_X);
}

// `space` is 0 for private memory, and then global, local, constant and generic.
__nd_inline uchar __nd_byte_at(uint space, ulong address) {
#if __nd_HAS_GENERIC
    if (space == 4)
        return *(const volatile uchar *)address;
#endif
    if (space == 3)
        return *(__constant const uchar *)address;
    return space == 0 ? *(__private const uchar *)address
        : space == 1 ? *(__global const volatile uchar *)address : *(__local const volatile uchar *)address;
}

// Of up to 8 bytes. A word that others may be writing is read in one piece.
__nd_apart ulong __nd_bits_at(uint space, ulong address, uint bytes) {
    if (bytes == 4 && address % 4 == 0 && (space == 1 || space == 2))
        return space == 1 ? *(__global const volatile uint *)address : *(__local const volatile uint *)address;
    if (bytes == 8 && address % 8 == 0 && space == 1)
        return *(__global const volatile ulong *)address;
    ulong bits = 0;
    for (uint at = 0; at < bytes; at++)
        bits |= (ulong)__nd_byte_at(space, address + at) << 8 * at;
    return bits;
}

__nd_apart void __nd_sign_off(__global ulong *head, ulong item, ulong spent_epoch, ulong observed) {
    ulong group = item / head[__nd_GROUP_ITEMS], member = item % head[__nd_GROUP_ITEMS];
    if (observed)
        __nd_add(head + __nd_HEAD_COUNT + group % __nd_SHARDS, __nd_mix(observed, item));
    if (spent_epoch == ~0UL)
        return;
    atomic_max((volatile __global uint *)(head + __nd_SPENT), ~(uint)item);
    uint epoch = min(spent_epoch, (1UL << (32 - __nd_ITEM_BITS)) - 2);
    if (group == head[__nd_GROUP]) {
        atomic_max((volatile __global uint *)(head + __nd_STUCK), ~(epoch << __nd_ITEM_BITS | (uint)member));
        atomic_max((volatile __global uint *)(head + __nd_HORIZON), ~(uint)min(spent_epoch, 0xfffffffeUL));
    }
}
