// An even number never becomes odd.
kernel void spin(global volatile uint *goal) {
    uint at = 0;
    while (at != *goal) {
        at += 2;
    }
    *goal = 0;
}
// launch: global=2 local=2
// args: goal[1] constant 7
// tags: cpu

/* session interrupted
(ndscope) break 7
…
(ndscope) run ^C
…
Interrupted, spin () at endless.cl:…
…
(ndscope) print at % 2
at % 2 = 0
(ndscope) break 5
…
(ndscope) continue
…
Breakpoint 2, spin () at endless.cl:5
5 at += 2;
(ndscope) delete
(ndscope) advance 7 ^C
…
Interrupted, spin () at endless.cl:…
…
(ndscope) print *goal
*goal = 7
*/

/* session beginning
(ndscope) break 5 if at == 6
…
(ndscope) run
…
Breakpoint 1, spin () at endless.cl:5
5 at += 2;
(ndscope) reverse-next 2
4 while (at != *goal) {
5 at += 2;
(ndscope) print at
at = 4
*/
