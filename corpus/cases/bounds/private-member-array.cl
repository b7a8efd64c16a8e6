// A stack inside a struct is pushed once too often.
// launch: global=6 local=3
// args: depths[6]; tops[6] unwritten
typedef struct {
    int size;
    int items[4];
} Stack;

kernel void push_all(global const int *depths, global int *tops) {
    Stack stack = {0, {0}};
    int i = get_global_id(0);
    for (int k = 0; k < depths[i] && stack.size < 4 + BUG; k++)
        stack.items[stack.size++] = k; // expect: out-of-bounds work_item=5,0,0
    tops[i] = stack.items[i & 3];
}
