__kernel void ndscope_probe(__global float *values) {
    values[get_global_id(0)] += 1.0f;
}
