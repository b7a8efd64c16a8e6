// A loop on one line, and a macro with two statements.
#define TWICE(statement) do { statement; statement; } while (0)
kernel void brief(global int *out) {
    int sum = 0;
    for (int i = 0; i < 3; i++) sum += i;
    TWICE(sum *= 2);
    out[get_global_id(0)] = sum;
}
// launch: global=1 local=1
// args: out[1]

/* session turns
(ndscope) start
…
(ndscope) next 3
5 for (int i = 0; i < 3; i++) sum += i;
6 TWICE(sum *= 2);
7 out[get_global_id(0)] = sum;
(ndscope) reverse-next 2
6 TWICE(sum *= 2);
5 for (int i = 0; i < 3; i++) sum += i;
(ndscope) print sum
sum = 0
(ndscope) break 5 if i == 2
…
(ndscope) break 6
…
(ndscope) continue
…
Breakpoint 1, brief () at short-loop.cl:5
…
(ndscope) print sum
sum = 1
(ndscope) continue
…
Breakpoint 2, brief () at short-loop.cl:6
…
(ndscope) continue
[There are no more launches]
*/
