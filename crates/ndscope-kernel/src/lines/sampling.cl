// A path tells one pass through the code from another: it mixes in each call and each loop's turn.
__nd_inline uint __nd_mix(uint path, uint more) {
    path = (path ^ more) * 0x9e3779b1;
    path = (path ^ path >> 15) * 0x85ebca6b;
    return path ^ path >> 13;
}

__nd_apart void __nd_write_event(__global ulong *events, ulong item, uint site, uint path, ulong value) {
    __global ulong *event = __nd_take(events, __nd_EVENT_WORDS, 3);
    if (event) {
        event[0] = upsample(path, site + 1);
        event[1] = item;
        event[2] = value;
    }
}

// The path starts from the warp's number, so a warp's lanes are sampled together or not at all.
#define __nd_event(site, path, rate, value) \
    (__nd_mix(path, site) <= (rate) >> __nd->thinning \
        ? __nd_write_event(__nd->events, __nd->item, site, path, value) : (void)0)
