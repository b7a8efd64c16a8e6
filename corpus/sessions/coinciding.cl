// Stops that fall on one step, and writes that several groups make.
int square(int a) { return a * a; }
void bump(int *count) {
    *count += 10;
}
kernel void meet(global int *flag, global const int *in) {
    local int tile[4];
    int id = get_global_id(0), sum = 1;
    for (int i = 0; i < 3; i++) {
        sum += i + 1;
        bump(&sum);
    }
    tile[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 2) flag[0] = 5;
    if (id == 13) flag[0] = 0;
}
// launch: global=16 local=4
// args: flag[1] constant 0; in[16]

/* session all-count
(ndscope) break 11
…
(ndscope) break 11 if i == 1
…
(ndscope) run
…
(ndscope) watch sum if sum > 12
Watchpoint 3: sum
(ndscope) continue
…
Watchpoint 3: sum
Old value = 12
New value = 14
Breakpoint 1, meet () at coinciding.cl:11
…
(ndscope) info breakpoints
…
… already hit 2 times
…
… stop only if i == 1
… already hit 1 time
…
*/

/* session each-group
(ndscope) start
…
(ndscope) watch tile[1]
…
(ndscope) continue 2
…
[Work-item (5, 0, 0): …
…
New value = 0
…
(ndscope) delete
(ndscope) watch flag[0]
…
(ndscope) continue
[Work-item (13, 0, 0): …
Watchpoint 2: flag[0]
Written again with 0
…
*/

/* session after-a-call
(ndscope) break bump
…
(ndscope) run
…
(ndscope) finish
…
(ndscope) print square(sum)
square(sum) = 144
*/
