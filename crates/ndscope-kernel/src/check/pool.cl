// Where local memory has no room for its own shadow, each running group borrows one from a pool.
// `loan` has the slot, and how many of the group have ended.
__nd_inline uint __nd_borrow(__global ulong *locks, uint slots, volatile __local uint *loan) {
    if (!__nd_local_item()) {
        uint slot = __nd_group() % slots;
        while (atomic_xchg((volatile __global uint *)(locks + slot), 1))
            slot = (slot + 1) % slots;
        loan[0] = slot;
        loan[1] = 0;
    }
    __nd_barrier();
    return loan[0];
}

__nd_inline void __nd_give_back(__global ulong *locks, volatile __local uint *loan) {
#if __nd_NVIDIA
    __asm__ volatile("membar.gl;" ::: "memory");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
    if (atomic_inc(loan + 1) == __nd_group_items() - 1)
        atomic_xchg((volatile __global uint *)(locks + loan[0]), 0);
}
