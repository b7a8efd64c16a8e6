// Types that have no name to be spelled with.
// launch: global=8 local=8
// args: items[24] of int; out[8] unwritten
typedef struct {
    struct {
        int low, high;
    };
    union {
        int whole;
        short halves[2];
    } parts;
} Item;

kernel void unnamed(global Item *items, global int *out) {
    local struct {
        int key;
        char tag;
    } shared[8];
    struct {
        int sum, terms[2];
    } own[2] = {{0, {1, 2}}, {3, {4, 5}}};
    int l = get_local_id(0);
    shared[l].key = items[l].high;
    shared[l].tag = items[l].parts.halves[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    own[l & 1] = own[1];
    items[l].low = own[l & 1].terms[l >> 2];
    out[l] = shared[7 - l].key + shared[7 - l].tag;
}
