// Unnamed arrays and structs, and initialisers with designators.
// launch: global=8 local=4
// args: x[8]; out[8] unwritten
typedef struct {
    int from, to;
} Span;

int width(Span span) {
    return span.to - span.from;
}

kernel void literals(global const int *x, global int *out) {
    int i = get_global_id(0);
    int sparse[6] = {[1] = x[i], [4] = x[7 - i]};
    int picked = (int[]){2, 3, x[i], 7}[i & 3] + (Span){x[0], i}.to;
    out[i] = picked + width((Span){.to = x[i], .from = -1}) + sparse[i % 6];
}
