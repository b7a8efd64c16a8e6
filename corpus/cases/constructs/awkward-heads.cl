// Names that look like keywords or hide their function, lists of attributes, and an unsigned enum.
// launch: global=4 local=4
// args: matrix[16]; modes[4] of uint
// options: -cl-std=CL1.1
typedef enum { NONE, FIRST, SECOND, THIRD } Mode;

__attribute__((overloadable, const)) int twice(int x);
__attribute__((overloadable)) int twice(int x) { return 2 * x; }
__attribute__((overloadable)) float twice(float x) { return 2 * x; }

global int *row(global int *matrix, int row) { return matrix + 4 * row; }

kernel void _kernel(global int *matrix, global const Mode *modes) {
    int i = get_global_id(0);
    float left = 3;
    while (left)
        left -= 1;
    row(matrix, i)[0] = twice(1) + twice(2.f) + left + (modes[i] - FIRST < 2);
}
