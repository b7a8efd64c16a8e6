// Gives a work-item that takes part and one that waits, each plus 1, or 0 where there is none.
// Three pairs take turns, so that one is cleared while another may still be read.
__nd_inline uint2 __nd_vote(__nd_CONTEXT, int waits) {
    volatile __local uint *pair = __nd->votes + __nd->turn;
    __nd->turn = __nd->turn == 4 ? 0 : __nd->turn + 2;
    pair[waits != 0] = __nd_local_item() + 1;
    __nd->votes[__nd->turn] = __nd->votes[__nd->turn + 1] = 0;
    __nd_barrier();
    return (uint2)(pair[0], pair[1]);
}

// 0 if nobody has come, 2 if everybody has, and else 1.
__nd_inline int __nd_meet(__nd_CONTEXT, uint site, int waits) {
    uint2 vote = __nd_vote(__nd, waits);
    if (!waits && vote.y)
        __nd_fault(site, vote.y - 1, 0, 0, 0);
    return !vote.x ? 0 : vote.y ? 1 : 2;
}
