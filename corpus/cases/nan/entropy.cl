// A term of an entropy is zero times minus infinity.
// launch: global=1
// args: p[4] constant 0.5 0.25 0 0.25; entropy[1] unwritten
kernel void measure(global const float *p, global float *entropy) {
    float sum = 0;
    for (int k = 0; k < 4; k++)
        if (BUG || p[k] > 0)
            sum -= p[k] * log2(p[k]); // expect: nan work_item=0,0,0
    *entropy = sum;
}
