// C = A B for square matrices. A group computes TM x TN elements, and a work-item WM x WN of them.
// Every variant adds in the same order, so all give the same bits.
#define LX (TN / WN)
#define LY (TM / WM)

__kernel __attribute__((reqd_work_group_size(LX, LY, 1)))
void matmul(int n, __global const float *a, __global const float *b, __global float *c) {
    __local float a_tile[TK][TM + PAD], b_tile[TK][TN];
    const int x = get_local_id(0), y = get_local_id(1);
    const int row = get_group_id(1) * TM, column = get_group_id(0) * TN;
    float sum[WM][WN] = {{0}};

    for (int from = 0; from < n; from += TK) {
        for (int i = y * LX + x; i < TM * TK; i += LX * LY)
            a_tile[i % TK][i / TK] = a[(row + i / TK) * n + from + i % TK];
        for (int i = y * LX + x; i < TN * TK; i += LX * LY)
            b_tile[i / TN][i % TN] = b[(from + i / TN) * n + column + i % TN];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TK; k++)
            for (int i = 0; i < WM; i++)
                for (int j = 0; j < WN; j++)
                    sum[i][j] = fma(a_tile[k][y * WM + i], b_tile[k][j * LX + x], sum[i][j]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < WM; i++)
        for (int j = 0; j < WN; j++)
            c[(row + y * WM + i) * n + column + j * LX + x] = sum[i][j];
}
