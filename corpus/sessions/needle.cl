// One of two million work-items takes the root of a negative number.
kernel void roots(global float *data) {
    size_t id = get_global_id(1) * 2048 + get_global_id(0);
    float distance = fabs(data[id] - 1777777) - 0.5f;
    float x = sqrt(distance);
    data[id] = x;
}
// launch: global=2048x1024 local=16x4
// args: data[2097152]

/* session search
(ndscope) break 6 if isnan(x)
…
(ndscope) run
[Launch 1 of roots on …: global size 2048×1024, local size 16×4]
[Work-item (113, 868, 0): group (7, 217, 0), local id (1, 0, 0)]
Breakpoint 1, roots () at needle.cl:6
6 data[id] = x;
(ndscope) print distance
distance = -0.5
(ndscope) work-item 2047 1023
[Work-item (2047, 1023, 0): group (127, 255, 0), local id (15, 3, 0)]
…
(ndscope) print id
id = 2097151
(ndscope) reverse-continue
[Work-item (113, 868, 0): …]
…
(ndscope) continue
[There are no more launches]
*/

/* session finding --check --nan status=1
(ndscope) run
[Launch 1 of roots on …]
[Work-item (113, 868, 0): …]
Finding [nan]: …
…
roots () at needle.cl:5
5 float x = sqrt(distance);
(ndscope) print distance
distance = -0.5
*/
