// Only the third group never ends, and it passes a barrier in each turn.
kernel void wait_for_ever(global const volatile int *goal) {
    long turns = 0;
    while (get_group_id(0) == 2 && *goal == 7) {
        turns++;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
// launch: global=16 local=4
// args: goal[1] constant 7
// tags: cpu

/* session interrupted
(ndscope) run ^C
…
[Work-item (8, 0, 0): …
Interrupted, wait_for_ever () at meeting-for-ever.cl:…
…
(ndscope) print turns > 1000
turns > 1000 = 1
*/

/* session late-barrier
(ndscope) work-item 10
…
(ndscope) break 6 if turns == 600000
…
(ndscope) run
[Launch 1 …
[Work-item (10, 0, 0): …
…
(ndscope) print -all turns
(8, 0, 0) to (11, 0, 0): turns = 600000
*/
