// Values are shown by their source types.
typedef struct { float2 at; uchar tag; int near[3]; } Point;

kernel void shapes(global float4 *colours, global half *small, local int *scratch) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 colour = colours[x] * 0.5f;
    Point point = {colour.zw, 'a', {x, y, -1}};
    int *second = &point.near[1];
    vstore_half(colour.y / 3, x + 4 * y, small);
    scratch[get_local_id(0) + 2 * get_local_id(1)] = 10 * x + y;
    barrier(CLK_LOCAL_MEM_FENCE);
    point.near[2] = *second + scratch[0];
}
// launch: global=4x4 local=2x2 offset=0x1
// args: colours[4]; small[20] constant 0; scratch = local 16

/* session values
(ndscope) work-item 3 2
…
(ndscope) break 12
…
(ndscope) run
[Launch 1 of shapes on …: global size 4×4, local size 2×2]
[Work-item (3, 2, 0): group (1, 0, 0), local id (1, 1, 0)]
…
(ndscope) print colour
colour = (6, 6.5, 7, 7.5)
(ndscope) print colour.wx + 1
colour.wx + 1 = (8.5, 7)
(ndscope) print point
point = {at = (7, 7.5), tag = 97, near = {3, 2, -1}}
(ndscope) print/c point.tag
point.tag = 97 'a'
(ndscope) print/t x
x = 11
(ndscope) print/x colour.x
colour.x = 0x40c00000
(ndscope) print second
second = &point.near[1]
(ndscope) print colours[2]@2
colours[2]@2 = {(8, 9, 10, 11), (12, 13, 14, 15)}
(ndscope) print small[10]@2
small[10]@2 = {1.5, 2.166}
(ndscope) print scratch[0]@4
scratch[0]@4 = {21, 31, 22, 32}
(ndscope) print dot(colour.xy, (float2)(2))
dot(colour.xy, (float2)(2)) = 25
(ndscope) print -all y
(2, 1, 0) to (3, 1, 0): y = 1
(2, 2, 0) to (3, 2, 0): y = 2
(ndscope) whatis colour.lo
type = float2
(ndscope) ptype colour
type = float4
(ndscope) ptype point
type = Point {
    float2 at;
    uchar tag;
    int near[3];
}
*/
