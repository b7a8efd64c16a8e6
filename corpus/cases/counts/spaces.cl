// Bytes of every size and space. Plain variables, casts and pointer arithmetic count nothing.
// launch: global=8 local=8
// args: pairs[16] of int; y[8] unwritten
typedef struct {
    int key, value;
} Pair;

constant short table[4] = {3, 1, 4, 1};

void bump(long *target) {
    ++*target; // count: 8 private_read=8*8 private_write=8*8 int=8
}

kernel void spaces(global const Pair *pairs, global long *y) {
    local char tile[8];
    int own[2];
    int l = get_local_id(0); // count: 8
    global const Pair *mine = pairs + l; // count: 8
    Pair copy = *mine; // count: 8 global_read=8*8
    own[0] = mine->value; // count: 8 global_read=8*4 private_write=8*4
    own[1] = table[l & 3]; // count: 8 constant_read=8*2 private_write=8*4 int=8
    tile[l] = (char)own[l & 1]; // count: 8 private_read=8*4 local_write=8 int=8
    tile[l]++; // count: 8 local_read=8 local_write=8 int=8
    long total = tile[l] + sizeof(pairs[l]); // count: 8 local_read=8 int=8
    bump(&total); // count: 8
    y[l] = total + copy.key; // count: 8 global_write=8*8 int=8
}
