// Structs with padding are copied between all spaces, passed and returned by value.
// launch: global=8 local=8
// args: out[8] unwritten; scratch[8] unwritten; settings = hex 03000000 05000000 07000000
// tags: quick
typedef struct {
    char tag;
    int value;
} Padded;

typedef struct {
    int scale, offsets[2];
} Settings;

Padded scaled(Padded item, Settings settings) {
    item.value = item.value * settings.scale + settings.offsets[item.tag & 1];
    return item;
}

kernel void copies(global int *out, global Padded *scratch, Settings settings) {
    local Padded tile[8];
    int l = get_local_id(0);
    tile[l].tag = l;
    tile[l].value = 10 * l;
    barrier(CLK_LOCAL_MEM_FENCE);
    Padded first, second;
    first = second = tile[7 - l];
    settings.offsets[l & 1]++;
    scratch[l].tag = first.tag;
    scratch[l].value = scaled(second, settings).value;
    out[l] = scaled(l & 1 ? scratch[l] : tile[l], settings).value;
}
