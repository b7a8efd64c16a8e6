// This is compiled for global and for local memory, with KIND, IS_GLOBAL and CELL replaced.
//
// A cell has the last write, then two readers and two atomics if the class needs them. Each access
// leaves its word before it reads the others', so of two at the same moment one sees the other.

// Keeps two accesses that nothing orders, from different groups if there are such. Whoever writes
// later is then unordered with at least one, if it is with any.
__nd_inline void __nd_join_KIND(__nd_CONTEXT, volatile CELL ulong *pair, ulong own) {
    ulong first = pair[0];
    if (!__nd_is_beside(__nd, IS_GLOBAL, first, own)) {
        pair[0] = own;
        first = pair[0];
        if (!__nd_is_beside(__nd, IS_GLOBAL, first, own))
            return;
    }
    ulong second = pair[1];
    bool is_far = IS_GLOBAL && (first ^ own) >> __nd->group_shift;
    if (!__nd_is_beside(__nd, IS_GLOBAL, second, first) || is_far && !((first ^ second) >> __nd->group_shift))
        pair[1] = own;
}

__nd_inline ulong __nd_rival_KIND(__nd_CONTEXT, volatile CELL ulong *pair, ulong own, ulong excuse, ulong rival) {
    ulong first = pair[0], second = pair[1];
    if (!(second & excuse) && __nd_is_beside(__nd, IS_GLOBAL, second, own))
        rival = second;
    return !(first & excuse) && __nd_is_beside(__nd, IS_GLOBAL, first, own) ? first : rival;
}

// Gives the write that came before, or one that came at the same moment.
__nd_inline ulong __nd_swap_KIND(volatile CELL ulong *cell, ulong own) {
#if !__nd_IS_CPU && defined(cl_khr_int64_base_atomics)
    return atom_xchg(cell, own);
#else
    ulong before = *cell;
    *cell = own;
    ulong after = IS_GLOBAL || !__nd_IS_CPU ? *cell : own;
    return after == own ? before : after;
#endif
}

// For one granule. Gives whether nobody has written it. It has no loop, since PoCL 5 miscompiles
// the barriers that it puts into such loops.
__nd_inline bool __nd_note_KIND(__nd_CONTEXT, uint site, __nd_Extent extent, ulong offset, uint granule,
                                uint how, ulong mark, uint hash) {
    uint atomics_at = how & __nd_HAS_READERS ? 3 : 1, words = atomics_at + (how & __nd_HAS_ATOMICS ? 2 : 0);
    uint shift = 31 - clz(granule);
    CELL ulong *cell = __nd->KIND_cells + extent.cell
        + (IS_GLOBAL ? (offset >> shift) * words : ((uint)offset >> shift) * words);
    ulong own = (how & __nd_COPY ? __nd_copy_stamp(__nd, __nd->KIND_stamp) : __nd->KIND_stamp) | mark | hash;
    ulong written = 0, rival = 0;
    bool is_store = how & __nd_WRITES && !(how & __nd_ATOMIC);
    if (how & __nd_CONTESTED && is_store) {
        written = __nd_swap_KIND(cell, own);
        if (__nd_is_beside(__nd, IS_GLOBAL, written, own) && !(hash && written % 1024 == hash))
            rival = written;
        if (how & __nd_HAS_READERS)
            rival = __nd_rival_KIND(__nd, cell + 1, own, 0, rival);
        if (how & __nd_HAS_ATOMICS)
            rival = __nd_rival_KIND(__nd, cell + atomics_at, own, 0, rival);
    } else if (how & __nd_CONTESTED) {
        __nd_join_KIND(__nd, cell + (how & __nd_ATOMIC ? atomics_at : 1), own);
        written = *(volatile CELL ulong *)cell;
        if (__nd_is_beside(__nd, IS_GLOBAL, written, own))
            rival = written;
        if (how & __nd_ATOMIC && how & __nd_HAS_READERS)
            rival = __nd_rival_KIND(__nd, cell + 1, own, __nd_TOLERANT, rival);
        if (!(how & __nd_ATOMIC) && how & __nd_HAS_ATOMICS && !(mark & __nd_TOLERANT))
            rival = __nd_rival_KIND(__nd, cell + atomics_at, own, 0, rival);
    } else if (!(how & __nd_NO_CELLS)) {
        written = *cell;
        if (is_store)
            *cell = 1;
    }
    if (rival)
        __nd_race(site, IS_GLOBAL, offset, extent.object, rival);
    bool is_unset = how & __nd_MAY_BE_UNSET && !written
        && (!IS_GLOBAL || __nd_was_unwritten(__nd->unwritten, extent.object, offset, granule));
    // Written, but by nobody with whom one could race.
    if (how & __nd_ATOMIC && is_unset)
        *cell = 1;
    return is_unset;
}

// For any number of granules. The site is that of a race, and the next one that of an unset value.
__nd_apart void __nd_note_all_KIND(__nd_CONTEXT, uint site, ulong cell, uint object, ulong offset, uint bytes,
                                   uint granule, uint how, ulong mark, __private const uchar *value) {
    __nd_Extent extent = __nd_extent(0, 0, cell, object);
    uint unset = 0, first_unset = 0;
    for (uint at = 0; at < bytes; at += granule) {
        uint hash = value ? __nd_hash(value + at, granule) : 0;
        if (__nd_note_KIND(__nd, site, extent, offset + at, granule, how, mark, hash))
            first_unset = unset++ ? first_unset : at;
    }
    if (how & __nd_READS && (how & __nd_RECORD ? unset == bytes / granule : unset))
        __nd_fault(site + 1, offset + first_unset, extent.object, 0, 0);
}
