// Millions of steps, which no one window of the record holds.
uint churn(uint turns) {
    uint sum = 0;
    for (uint i = 0; i < turns; i++) {
        sum += i ^ 5;
    }
    return sum;
}

kernel void patient(global uint *out, uint turns) {
    uint sum = churn(turns);
    out[get_global_id(0)] = sum;
}
// launch: global=2 local=2
// args: out[2]; turns = 1000000

/* session windows
(ndscope) start
…
(ndscope) next
12 out[get_global_id(0)] = sum;
(ndscope) print sum
sum = 1783293664
(ndscope) info launch
…
Steps so far: 3,000,006
…
(ndscope) reverse-step 3
churn () at long.cl:7
7 return sum;
4 for (uint i = 0; i < turns; i++) {
5 sum += i ^ 5;
(ndscope) print i
i = 999999
(ndscope) break 5 if i == 400000
…
(ndscope) reverse-continue
…
Breakpoint 1, churn () at long.cl:5
5 sum += i ^ 5;
(ndscope) print sum
sum = 2690388672
(ndscope) finish
patient () at long.cl:11
11 uint sum = churn(turns);
Value returned: 1783293664
*/
