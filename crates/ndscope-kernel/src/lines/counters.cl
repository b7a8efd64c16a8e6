#if __nd_NVIDIA >= 80
// A warp adds its lanes' counts up first, as far as 32 bits hold their sum.
__nd_inline void __nd_flush(__global ulong *total, ulong count, uint lanes) {
    uint low = count & 0x3ffffff, sum, below;
    if (count != low)
        __nd_add(total, count - low);
    __asm__ volatile("redux.sync.add.u32 %0, %1, %2;" : "=r"(sum) : "r"(low), "r"(lanes));
    __asm__("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
    if (sum && !(lanes & below))
        __nd_add(total, sum);
}

__nd_inline uint __nd_lanes(void) {
    uint lanes;
    __asm__ volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}
#else
__nd_inline void __nd_flush(__global ulong *total, ulong count, uint lanes) {
    if (count)
        __nd_add(total, count);
}

#define __nd_lanes() 0
#endif

// Groups spread over several copies of the totals, so that they seldom wait for each other.
#define __nd_shard(totals) ((totals) + (uint)__nd_group() % __nd_SHARDS * __nd_SHARD_WORDS)

// `rows` has a row for each counter, with each work-item's count.
__nd_apart void __nd_flush_group(__global ulong *shard, __local const ulong *rows, uint counters, uint items) {
    for (uint counter = 0; counter < counters; counter++) {
        ulong sum = 0;
        for (size_t item = 0; item < items; item++)
            sum += rows[(size_t)counter * items + item];
        if (sum)
            __nd_add(shard + counter, sum);
    }
}
