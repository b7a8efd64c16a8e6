// Calls, a loop and a barrier, for the commands that move and look.
int twice(int value) {
    int result = 2 * value;
    return result;
}

void add(int *to, int amount) {
    *to += twice(amount);
}

kernel void sums(global const int *in, global int *out, int turns) {
    local int tile[4];
    int id = get_global_id(0), lane = get_local_id(0);
    int sum = 0;
    for (int i = 0; i < turns; i++) {
        add(&sum, in[id] + i);
    }
    tile[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = tile[3 - lane];
    if (lane < 2) {
        other++; other++;
    }
    out[id] = other;
}
// launch: global=8 local=4
// args: in[8] range 10 10; out[8] constant -1; turns = 3

/* session motions
(ndscope) set pagination off
(ndscope) set confirm off
(ndscope) set breakpoint pending on
(ndscope) # A comment.
(ndscope) start
[Launch 1 of sums on …: global size 8, local size 4]
[Work-item (0, 0, 0): group (0, 0, 0), local id (0, 0, 0)]
sums () at stepping.cl:13
13 int id = get_global_id(0), lane = get_local_id(0);
(ndscope) print sum
sum = <not yet assigned>
(ndscope) n 3
14 int sum = 0;
15 for (int i = 0; i < turns; i++) {
16 add(&sum, in[id] + i);
(ndscope) s
add () at stepping.cl:8
8 *to += twice(amount);
(ndscope) step 2
twice () at stepping.cl:3
3 int result = 2 * value;
4 return result;
(ndscope) finish
add () at stepping.cl:8
8 *to += twice(amount);
Value returned: 20
(ndscope) reverse-finish
sums () at stepping.cl:16
16 add(&sum, in[id] + i);
(ndscope) next
15 for (int i = 0; i < turns; i++) {
(ndscope) p sum
sum = 20
(ndscope) rs
add () at stepping.cl:9
9 }
(ndscope) rn 2
8 *to += twice(amount);
sums () at stepping.cl:16
16 add(&sum, in[id] + i);
(ndscope) p sum
sum = 0
(ndscope) advance twice
twice () at stepping.cl:3
3 int result = 2 * value;
(ndscope) until 18
add () at stepping.cl:9
9 }
(ndscope) n 2
sums () at stepping.cl:15
15 for (int i = 0; i < turns; i++) {
16 add(&sum, in[id] + i);
(ndscope) until
18 tile[lane] = sum;
(ndscope) next
19 barrier(CLK_LOCAL_MEM_FENCE);
(ndscope) print tile
tile = {66, <not yet assigned>, <not yet assigned>, <not yet assigned>}
(ndscope) next
20 int other = tile[3 - lane];
(ndscope) print tile
tile = {66, 126, 186, 246}
(ndscope) advance 22
22 other++; other++;
(ndscope) display other
1: other = 246
(ndscope) display/x lane + 16
2: lane + 16 = 0x10
(ndscope) stepi
22 other++; other++;
1: other = 247
2: lane + 16 = 0x10
(ndscope) undisplay 2
(ndscope) info display
1: other
(ndscope) reverse-stepi
22 other++; other++;
1: other = 246
(ndscope) undisplay
(ndscope) next 5
24 out[id] = other;
25 }
This work-item has ended; `continue` goes on to other hits.
25 }
(ndscope) print out[0]@3
out[0]@3 = {248, -1, -1}
(ndscope) info launch
[Launch 1 of sums on …: global size 8, local size 4]
[Work-item (0, 0, 0): group (0, 0, 0), local id (0, 0, 0)]
Steps so far: 38
Barriers so far: 1
(ndscope) reverse-continue
No more reverse-execution history.
13 int id = get_global_id(0), lane = get_local_id(0);
(ndscope) print out[0]
out[0] = -1
(ndscope) continue
[There are no more launches]
(ndscope) next
error: no kernel is stopped; `run` or `start` gets to one
*/

/* session frames
(ndscope) work-item 6
Breakpoints hit for work-item (6, 0, 0) only.
(ndscope) b 4
Breakpoint 1 at stepping.cl:4, in twice.
(ndscope) r
[Launch 1 of sums on …]
[Work-item (6, 0, 0): group (1, 0, 0), local id (2, 0, 0)]
Breakpoint 1, twice () at stepping.cl:4
4 return result;
(ndscope) bt
#0 twice () at stepping.cl:4
#1 add () at stepping.cl:8
#2 sums () at stepping.cl:16
(ndscope) where full 2
#0 twice () at stepping.cl:4
    value = 70
    result = 140
#1 add () at stepping.cl:8
    to = &sum
    amount = 70
(ndscope) down
error: this is the innermost frame
(ndscope) up
#1 add () at stepping.cl:8
8 *to += twice(amount);
(ndscope) info locals
No locals.
(ndscope) print *to
*to = 0
(ndscope) print result
error: …result…
(ndscope) up 9
#2 sums () at stepping.cl:16
16 add(&sum, in[id] + i);
(ndscope) up
error: this is the outermost frame
(ndscope) i args
in = &in[0]
out = &out[0]
turns = 3
(ndscope) i locals
i = 0
tile = <not yet assigned>
id = 6
lane = 2
sum = 0
other = <not yet assigned>
(ndscope) frame 3
error: there is no frame 3; `backtrace` lists them
(ndscope) down
#1 add () at stepping.cl:8
8 *to += twice(amount);
(ndscope) delete
(ndscope) finish
sums () at stepping.cl:16
16 add(&sum, in[id] + i);
(ndscope) advance 22
This work-item has ended; …
25 }
(ndscope) work-item 5
[Work-item (5, 0, 0): group (1, 0, 0), local id (1, 0, 0)]
sums () at stepping.cl:25
25 }
(ndscope) rn 2
24 out[id] = other;
22 other++; other++;
(ndscope) print -all other
(4, 0, 0): other = 486
(5, 0, 0): other = 426
(6, 0, 0) to (7, 0, 0): other = <not here this time>
(ndscope) print/x -all turns
(4, 0, 0) to (5, 0, 0): turns = 0x3
(6, 0, 0) to (7, 0, 0): turns = <not here this time>
(ndscope) work-item 8
error: …
(ndscope) work-item
[Work-item (5, 0, 0): group (1, 0, 0), local id (1, 0, 0)]
Breakpoints hit for work-item (5, 0, 0) only.
(ndscope) work-item any
Breakpoints hit for any work-item.
(ndscope) kill
[Killed]
(ndscope) kill
error: nothing is running
*/

/* session breakpoints
(ndscope) tbreak add
Temporary breakpoint 1 at stepping.cl:8, in add.
(ndscope) break stepping.cl:16 if i == 2
Breakpoint 2 at stepping.cl:16, in sums.
(ndscope) run
…
Temporary breakpoint 1, add () at stepping.cl:8
8 *to += twice(amount);
(ndscope) c
[Work-item (0, 0, 0): …]
Breakpoint 2, sums () at stepping.cl:16
16 add(&sum, in[id] + i);
(ndscope) continue 5
[Work-item (5, 0, 0): group (1, 0, 0), local id (1, 0, 0)]
Breakpoint 2, sums () at stepping.cl:16
16 add(&sum, in[id] + i);
(ndscope) rc 2
[Work-item (3, 0, 0): …]
Breakpoint 2, …
16 …
(ndscope) condition 2
Breakpoint 2 is now unconditional.
(ndscope) rc
[Work-item (3, 0, 0): …]
Breakpoint 2, …
16 …
(ndscope) print i
i = 1
(ndscope) next-work-item
[Work-item (4, 0, 0): …]
Breakpoint 2, …
16 …
(ndscope) condition 2 no_such > 1
error: …no_such…
(ndscope) break +2
Breakpoint 3 at stepping.cl:18, in sums.
(ndscope) break
Breakpoint 4 at stepping.cl:16, in sums.
(ndscope) disable 2 4
(ndscope) condition 3 sum > 400
Breakpoint 3 now hits only if sum > 400
(ndscope) info breakpoints
Num Type Disp Enb What
2 breakpoint keep n in sums at stepping.cl:16
    already hit … times
3 breakpoint keep y in sums at stepping.cl:18
    stop only if sum > 400
4 breakpoint keep n in sums at stepping.cl:16
(ndscope) continue
[Work-item (6, 0, 0): …]
Breakpoint 3, sums () at stepping.cl:18
18 tile[lane] = sum;
(ndscope) enable 4
(ndscope) continue
[Work-item (7, 0, 0): …]
Breakpoint 4, …
16 …
(ndscope) clear 16
Deleted breakpoint 2
Deleted breakpoint 4
(ndscope) clear twice
error: there is no breakpoint at twice
(ndscope) delete 3 9
error: there is no breakpoint 9
(ndscope) next-launch
[There are no more launches]
(ndscope) delete
(ndscope) info break
No breakpoints or watchpoints.
(ndscope) dprintf 22,"%d has %03d and %v2d\n",id,other,(int2)(lane, sum)
Dprintf 5 at stepping.cl:22, in sums.
(ndscope) run
0 has 246 and 0,66
1 has 186 and 1,126
4 has 486 and 0,306
5 has 426 and 1,366
[There are no more launches]
*/

/* session watchpoints
(ndscope) watch sum
error: no kernel is stopped; …
(ndscope) start
…
(ndscope) advance 15
15 …
(ndscope) watch sum if sum > 20
Watchpoint 2: sum
(ndscope) continue
[Work-item (0, 0, 0): …]
Watchpoint 2: sum
Old value = 20
New value = 42
add () at stepping.cl:9
9 }
(ndscope) condition 2
…
(ndscope) reverse-continue
[Work-item (0, 0, 0): …]
Watchpoint 2: sum
Old value = 42
New value = 20
…
(ndscope) delete
(ndscope) advance 9
…
9 }
(ndscope) watch amount
Watchpoint 4: amount
(ndscope) continue
[Work-item (0, 0, 0): …]
Watchpoint 4 is deleted, since its variable is out of scope.
sums () at stepping.cl:…
…
(ndscope) watch out[5]
Watchpoint 5: out[5]
(ndscope) continue
[Work-item (5, 0, 0): group (1, 0, 0), local id (1, 0, 0)]
Watchpoint 5: out[5]
Old value = -1
New value = 428
sums () at stepping.cl:25
25 }
*/

/* session listing
(ndscope) list
6
…
11 kernel void sums(global const int *in, global int *out, int turns) {
…
15 for (int i = 0; i < turns; i++) {
(ndscope) list -
1 // Calls, …
…
5 }
(ndscope) list -
error: this is already the start of stepping.cl
(ndscope) l
6
…
15 for …
(ndscope) list 3,4
3 int result = 2 * value;
4 return result;
(ndscope) list add,+1
7 void add(int *to, int amount) {
8 *to += twice(amount);
(ndscope) list ,2
1 // Calls, …
2 int twice(int value) {
(ndscope) list stepping.cl:16,
16 add(&sum, in[id] + i);
…
25 }
(ndscope) list stepping.cl:add
2 int twice(int value) {
…
11 kernel …
(ndscope) list stepping.cl
1 // Calls, …
…
10
(ndscope) list 9999
error: stepping.cl has only … lines
(ndscope) list 9,3
error: the last line is before the first
(ndscope) list nothing
error: no function or file `nothing` has been seen
(ndscope) info functions
sums at stepping.cl:11
…
(ndscope) info functions tw
twice at stepping.cl:2
(ndscope) info sources
stepping.cl: … lines, …
(ndscope) start
…
(ndscope) list
8 *to += twice(amount);
…
17 }
(ndscope) list
18 tile[lane] = sum;
…
(ndscope) list .
8 *to += twice(amount);
…
17 }
*/

/* session mistakes
(ndscope) frobnicate
error: `frobnicate` is no command; `help` lists them
(ndscope) re
error: say which command is meant: reverse-continue, …
(ndscope) help tb
tbreak [PLACE] [if CONDITION]
    As `break`, for one hit
(ndscope) help
break [PLACE] [if CONDITION] Stop at a line or a function
…
info locals …
…
(ndscope) break
error: no kernel is stopped; …
(ndscope) break 0
error: lines count from 1
(ndscope) break *0x10
error: `*0x10` is no place; give LINE, FILE:LINE or FUNCTION
(ndscope) break 16 if
error: a condition must follow `if`
(ndscope) dprintf 16
error: give a place and a format, …
(ndscope) run fast
error: a program's arguments go after `ndscope debug --`
(ndscope) start
…
(ndscope) next 2
…
(ndscope) print sum +
error: …
(ndscope) print sum = 3
error: …
(ndscope) print in[99]
…in[99]…
(ndscope) print/q sum
error: `/q` is no format; …
(ndscope) set var sum = 3
error: a value cannot be changed, since the run is a record
(ndscope) next -1
error: `-1` is not a whole number from 0
(ndscope) work-item 1 2 3 4
error: give a global id as X, X Y or X Y Z
(ndscope) break 16 if sum++
error: …
(ndscope) finish
error: …
(ndscope) print sum
sum = 0
*/
