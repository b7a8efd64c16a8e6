// Memory that is written as one type and read as another.
// launch: global=8 local=8
// args: words[8] of uint random 0 1000000; out[8] unwritten
typedef union {
    uint whole;
    uchar bytes[4];
    ushort2 halves;
} Word;

kernel void puns(global Word *words, global uint *out) {
    local Word tile[8];
    int l = get_local_id(0);
    union {
        float real;
        uint bits;
    } pun = {.real = l};
    for (int k = 0; k < 4; k++)
        tile[l].bytes[k] = words[l].bytes[3 - k];
    barrier(CLK_LOCAL_MEM_FENCE);
    words[l].halves.y = tile[7 - l].halves.x;
    out[l] = tile[7 - l].whole ^ pun.bits;
}
