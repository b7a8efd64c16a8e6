// Without its largest input taken off, a softmax divides infinity by infinity.
// launch: global=2 local=2
// args: x[2] constant 200 100; y[2] unwritten
kernel void softmax(global const float *x, global float *y) {
    float most = BUG ? 0 : fmax(x[0], x[1]);
    float sum = exp(x[0] - most) + exp(x[1] - most);
    float mine = exp(x[get_global_id(0)] - most);
    y[get_global_id(0)] = mine / sum; // expect: nan
}
