// A view keeps its pointer in a struct, and has a row too many.
// launch: global=8 local=4
// args: matrix[48]; sums[8] unwritten
typedef struct {
    global const float *cells;
    int rows, pitch;
} View;

float column_sum(const View *view, int column) {
    float sum = 0;
    for (int row = 0; row < view->rows; row++)
        sum += view->cells[row * view->pitch + column]; // expect: out-of-bounds argument=matrix size=48
    return sum;
}

kernel void column_sums(global const float *matrix, global float *sums) {
    View view = {matrix, 6 + BUG, 8};
    sums[get_global_id(0)] = column_sum(&view, get_global_id(0));
}
