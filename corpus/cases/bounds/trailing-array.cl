// An array of one at a struct's end may be longer, but not longer than the buffer.
// launch: global=1 local=1
// args: list[4] of int; last = 3
typedef struct {
    int items[1];
} List;

kernel void set_last(global List *list, int last) {
    list[0].items[last + BUG] = 1; // expect: out-of-bounds argument=list
}
