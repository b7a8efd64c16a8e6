// A call of printf becomes a record: its site and its length, the work-item, and the arguments.
__nd_apart __global ulong *__nd_print(__global ulong *buffer, ulong item, uint site, uint words) {
    __global ulong *record = __nd_take(buffer, __nd_PRINTED_WORDS, words + 2);
    if (!record)
        return 0;
    record[0] = upsample(words + 2, site);
    record[1] = item;
    return record + 2;
}

__nd_apart __global ulong *__nd_put(__global ulong *to, __private const uchar *value, uint bytes) {
    for (uint at = 0; at < bytes; at++)
        ((__global uchar *)to)[at] = value[at];
    return to + (bytes + 7) / 8;
}

__nd_apart uint __nd_text_bytes(__constant const uchar *text) {
    uint bytes = 0;
    while (text && bytes < __nd_LONGEST_TEXT && text[bytes])
        bytes++;
    return bytes;
}

// A string is its address, its length and its bytes.
__nd_apart __global ulong *__nd_put_text(__global ulong *to, __constant const uchar *text, uint bytes) {
    to[0] = (ulong)text;
    to[1] = bytes;
    for (uint at = 0; at < bytes; at++)
        ((__global uchar *)(to + 2))[at] = text[at];
    return to + 2 + (bytes + 7) / 8;
}
