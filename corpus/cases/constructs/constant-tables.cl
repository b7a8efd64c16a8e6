// Tables and strings of the program, of a kernel, and from the host.
// launch: global=8 local=4
// args: weights[4]; out[8] unwritten
typedef struct {
    short from, to;
} Edge;

constant int base = 2 * 3;
constant int grid[2][3] = {{1, 2, 3}, {4, 5, 6 / 2}};
constant Edge edges[] = {{0, 1}, {1, 2}, {2, 0}};
constant float4 corners[2] = {(float4)(1, 2, 3, 4), (float4)(5)};
constant char greeting[] = "a \"quoted\" // text; /* too */";

int length_of(constant char *text) {
    int length = 0;
    while (length < 64 && text[length])
        length++;
    return length;
}

kernel void tables(constant int *weights, global int *out) {
    constant uchar bits[4] = {1, 2, 4, 8};
    int i = get_global_id(0);
    constant int *row = i & 1 ? grid[1] : weights;
    int sum = base + row[edges[i % 3].to] + corners[i & 1].z + bits[i & 3] + vload2(1, weights).y;
    out[i] = sum + "0123456789abcdef"[2 * i] + length_of(i & 2 ? greeting : "short") + sizeof "abc";
}
