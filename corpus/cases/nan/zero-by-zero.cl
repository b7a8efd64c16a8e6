// A helper scales a vector of length zero.
// launch: global=4 local=2
// args: points[4] constant 3 4 0 0 1 0 0 2; y[4] unwritten
float2 unit(float2 point) {
    float size = fabs(point.x) + fabs(point.y);
    if (!BUG && size == 0)
        return 0;
    return point / size; // expect: nan work_item=1,0,0
}

kernel void directions(global const float2 *points, global float2 *y) {
    y[get_global_id(0)] = unit(points[get_global_id(0)]);
}
