#define __nd_step(site) (void)__nd_count_step(site)
#define __nd_passed() __nd_count_barrier()

// The steps from `from`, up to but without `to`, are those that count for this work-item.
#define __nd_counts(step) (!__nd_waits && (step) >= __nd->from && (step) < __nd->to && __nd_goes_on)
#define __nd_is_sought __nd_counts(__nd->steps - 1)
#define __nd_hit_at(step, number) \
    (__nd->found = (step) + 1, __nd->trap = number, __nd->to = __nd->wants_last ? __nd->to : 0)
#define __nd_hit(number) __nd_hit_at(__nd->steps - 1, number)

#define __nd_overlaps(start, bytes, other, other_bytes) ((start) < (other) + (other_bytes) && (other) < (start) + (bytes))

// Going forwards, a write shows after its step.
#define __nd_written(number) \
    (__nd_counts(__nd->steps - __nd->wants_last) && __nd_hit_at(__nd->steps - __nd->wants_last, number))

#define __nd_is_asked \
    (!__nd_waits && __nd_goes_on && __nd->to && (__nd->visit = __nd_next_visit(__nd->visit, __nd->epoch)) == __nd->quest[__nd_VISIT])

// An answer is a word that says it is there, and then its bytes.
__nd_apart void __nd_answer(__global ulong *quest, ulong member, uint space, ulong from, ulong bytes) {
    __global ulong *answer = quest + __nd_QUEST_COUNT + 3 * __nd_HIT_ROWS + member * (1 + (bytes + 7) / 8);
    answer[0] = 1;
    for (ulong at = 0; at < bytes; at++)
        ((__global uchar *)(answer + 1))[at] = __nd_byte_at(space, from + at);
}

__nd_apart void __nd_publish(__global ulong *quest, ulong item, ulong step, ulong trap) {
    volatile __global uint *best = (volatile __global uint *)(quest + __nd_BEST);
    uint rank = quest[__nd_WANTS_LAST] ? item + 1 : ~item;
    if (rank > *best && rank > atomic_max(best, rank)) {
        __global ulong *row = quest + __nd_QUEST_COUNT + 3 * (item % __nd_HIT_ROWS);
        row[0] = item ^ __nd_mix(step, trap) << 32;
        row[1] = step;
        row[2] = trap;
    }
}
