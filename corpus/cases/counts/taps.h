// Called three times by each of 16 work-items.
float tap(global const float *x, constant float *weights, int i, int k) {
    return x[i + k] * weights[k]; // count: 48 global_read=48*4 constant_read=48*4 float=48 int=48
}

float never_called(global const float *x) {
    return x[0];
}
