// A whole struct is stored one place too far.
// launch: global=16 local=8
// args: keys[16]; entries[16] unwritten
typedef struct {
    int key, rank;
} Entry;

kernel void rank_backwards(global const int *keys, global Entry *entries) {
    int i = get_global_id(0);
    Entry entry = {keys[i], i};
    entries[15 + BUG - i] = entry; // expect: out-of-bounds argument=entries index=16 size=16 work_item=0,0,0
}
