#if __nd_NVIDIA >= 80
__nd_inline uint __nd_lanes(void) {
    uint lanes;
    __asm__ volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

__nd_inline uint __nd_lane(void) {
    uint lane;
    __asm__("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

__nd_inline uint __nd_sum(uint value, uint lanes) {
    __asm__ volatile("redux.sync.add.u32 %0, %0, %1;" : "+r"(value) : "r"(lanes));
    return value;
}

// A warp adds its lanes' counts up first, as far as 32 bits hold their sum.
__nd_inline void __nd_flush(__global ulong *total, ulong count, uint lanes) {
    uint low = count & 0x3ffffff;
    if (count != low)
        __nd_add(total, count - low);
    uint sum = __nd_sum(low, lanes);
    if (sum && __nd_lane() == 31 - clz(lanes))
        __nd_add(total, sum);
}

// Whether the whole warp is here, with counts whose sums fit into 16 bits.
__nd_inline bool __nd_are_small(ulong counts, uint lanes) {
    uint small;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                     : "=r"(small) : "r"((uint)(counts < 2048)), "r"(lanes));
    return small == ~0u;
}

// Each lane holds the sums of its own counter and of a neighbour, so one instruction adds them all.
__nd_inline void __nd_flush_small(__global ulong *shard, uint counters, uint pair) {
    if (__nd_lane() < counters)
        __nd_add(shard + __nd_lane(), __nd_lane() & 1 ? pair >> 16 : pair & 0xffff);
}
#else
__nd_inline void __nd_flush(__global ulong *total, ulong count, uint lanes) {
    if (count)
        __nd_add(total, count);
}

#define __nd_lanes() 0
#endif

// Groups spread over several copies of the totals, so that they seldom wait for each other.
__nd_inline __global ulong *__nd_shard(__global ulong *totals) {
    uint group = get_group_id(0) + 37 * (uint)get_group_id(1) + 101 * (uint)get_group_id(2);
    return totals + group % __nd_SHARDS * __nd_SHARD_WORDS;
}

// `rows` has a row for each counter, with the lower half of each work-item's count.
__nd_inline void __nd_leave(__global ulong *totals, __local ulong *rows, uint counter, ulong count) {
    ((__local uint *)rows)[counter * (size_t)__nd_group_items() + __nd_local_index()] = count;
    if (count >> 32)
        __nd_add(totals + counter, count >> 32 << 32);
}

__nd_apart void __nd_flush_rows(__global ulong *shard, __local const uint *rows, uint counters, size_t items) {
    for (uint counter = 0; counter < counters; counter++) {
        ulong sum = 0;
        for (size_t item = 0; item < items; item++)
            sum += rows[counter * items + item];
        if (sum)
            __nd_add(shard + counter, sum);
    }
}

__nd_inline void __nd_flush_group(__global ulong *totals, __local ulong *rows, uint counters) {
    __nd_barrier();
    if (get_local_id(0) == 0 && get_local_id(1) == 0 && get_local_id(2) == 0)
        __nd_flush_rows(__nd_shard(totals), (__local uint *)rows, counters, __nd_group_items());
}
