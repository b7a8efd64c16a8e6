// Work-items are kept inverted, so that zero stands for none and for no limit.
typedef struct {
    ulong count;
    uint lowest, limit;
    uint is_claimed, unused;
    ulong item, values[4];
} __nd_Record;

#if __nd_IS_DETAILED
__nd_apart void __nd_write_log(__global ulong *log, ulong item, uint site, ulong a, ulong b, ulong c, ulong d) {
    volatile __global __nd_Record *record = (volatile __global __nd_Record *)log + site;
    uint inverted = item >> 32 ? 0 : ~(uint)item;
    __nd_add(&record->count, 1);
    if (inverted > record->lowest)
        atomic_max(&record->lowest, inverted);
    if (inverted >= record->limit && !record->is_claimed && !atomic_xchg(&record->is_claimed, 1)) {
        record->item = item;
        record->values[0] = a;
        record->values[1] = b;
        record->values[2] = c;
        record->values[3] = d;
    }
}
#ifndef __nd_note_fault
#define __nd_note_fault(site) (void)0
#endif
#define __nd_fault(site, a, b, c, d) (__nd_note_fault(site), __nd_write_log(__nd->log, __nd->item, site, a, b, c, d))
// Here `is_faulty` counts the accesses that were not carried out.
#define __nd_holds(test, site, a, b, c, d) ((test) || (__nd_fault(site, a, b, c, d), __nd->is_faulty++, 0))
#define __nd_is_stuck (__nd->is_faulty > 1000)
#else
#define __nd_fault(site, a, b, c, d) (void)(__nd->is_faulty = 1)
#define __nd_holds(test, site, a, b, c, d) ((test) || (__nd->is_faulty = 1, 0))
#define __nd_is_stuck __nd->is_faulty
#endif

__nd_inline __nd_Extent __nd_extent(ulong base, ulong size, ulong cell, uint object) {
    __nd_Extent extent = {base, size, cell, object};
    return extent;
}

#define __nd_NULL __nd_extent(0, 0, 0, 0)
#define __nd_LOST __nd_extent(0, 0, 0, 1)

// The bound does not depend on the offset, so it is worked out once, before a loop.
#define __nd_fits(offset, bytes, size) ((offset) < ((size) >= (bytes) ? (size) - (bytes) + 1 : 0))

// An object that overlaps one whose address is being taken has ended.
__nd_apart ulong __nd_remember(__private __nd_Extent *known, uint from, uint to, uint slot, __nd_Extent it) {
    for (uint at = from; at < to; at++)
        if (known[at].base < it.base + it.size && it.base < known[at].base + known[at].size)
            known[at] = __nd_NULL;
    known[slot] = it;
    return it.base;
}

// The object into which a lost pointer points, else the one that it reaches, else the nearest.
__nd_apart __nd_Extent __nd_find(__private __nd_Extent *known, uint from, uint to, ulong pointer, ulong address) {
    __nd_Extent best = pointer ? __nd_LOST : __nd_NULL;
    ulong least = 1 << 20;
    for (uint at = from; at < to && pointer; at++) {
        __nd_Extent it = known[at];
        ulong offset = address - it.base, own = pointer - it.base;
        ulong distance = offset < it.size ? (own <= it.size ? 0 : 2) : own < it.size ? 1
            : 3 + (address < it.base ? it.base - address : offset - it.size);
        if (it.size && distance < least) {
            best = it;
            least = distance;
        }
    }
    // Local and private memory may start at address 0.
    for (uint at = from; at < to && !pointer; at++)
        if (known[at].size && !known[at].base)
            best = known[at];
    return best;
}

__nd_inline void __nd_tell_group_size(__global ulong *sizes) {
    if (!__nd_item())
        vstore3((ulong3)(get_local_size(0), get_local_size(1), get_local_size(2)), 0, sizes);
}
