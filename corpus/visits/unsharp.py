"""ffmpeg's unsharp_opencl on two grey frames.

A group of 16 × 16 copies 32 × 32 pixels of an image to local memory, and blurs them along
x and then along y. The kernel gets its file's name and its lines from a #line.
"""

import math

from visit import Visit

WIDTH, HEIGHT, FRAMES = 64, 48, 2
# The filter's Gaussian for its usual size of 5.
BELL = {by: math.exp(-16 * (by / 5) ** 2) for by in range(-2, 3)}
WEIGHTS = {by: height / sum(BELL.values()) for by, height in BELL.items()}
# A device rounds a pixel's 255ths, and may fuse a multiplication with its addition.
SLACK = 1e-6
# The one white pixel of the second frame.
SPOT = (41, 29)


def grey(frame: int, x: int, y: int) -> int:
    return 255 if (frame, (x, y)) == (1, SPOT) else (x * x + 31 * y + 90 * frame) % 251


def video() -> bytes:
    pixels = [(x, y) for y in range(HEIGHT) for x in range(WIDTH)]
    return bytes(grey(frame, *at) for frame in range(FRAMES) for at in pixels)


def pixel(frame: int, x: int, y: int) -> float:
    return grey(frame, min(max(x, 0), WIDTH - 1), min(max(y, 0), HEIGHT - 1)) / 255


def along_x(frame: int, x: int, y: int) -> float:
    return sum(weight * pixel(frame, x + by, y) for by, weight in WEIGHTS.items())


def blurred(frame: int, x: int, y: int) -> float:
    return sum(weight * along_x(frame, x, y + by) for by, weight in WEIGHTS.items())


def session(visit: Visit) -> None:
    visit.enter("unsharp_local")
    visit.expect("coef_x[0]@5", *WEIGHTS.values(), slack=SLACK)
    barrier = visit.line("barrier(", visit.line("__kernel void unsharp_local"))
    centre = visit.line("float4 val =", barrier)
    add = visit.line("sum += coef_y", centre)
    write = visit.line("write_imagef(", add)

    x, y = 19, 37
    chosen = f"get_global_id(0) == {x} && get_global_id(1) == {y}"
    visit.ask(f"tbreak unsharp.cl:{barrier} if {chosen}")
    visit.move("continue", barrier, f"({x}, {y}, 0): group (1, 2, 0)", "unsharp.cl")
    variables = visit.ask("info locals")
    visit.expect_in(variables, "block", 16, 32)
    visit.expect_in(variables, "pos", 3, 5)
    visit.move("next", centre)
    # Other work-items have fetched these, the last from beyond the image's edge.
    visit.expect("tmp[0][0]", pixel(0, 8, 24), 0, 0, 1, slack=SLACK)
    visit.expect("tmp[31][31].x", pixel(0, 39, 55), slack=SLACK)

    visit.move(f"advance {add}", add)
    visit.expect("horiz[1].xw", along_x(0, x, y + 8), 1, slack=SLACK)
    visit.move("step", add - 1)
    visit.expect("sum.x", WEIGHTS[-2] * along_x(0, x, y - 2), slack=SLACK)
    visit.move("reverse-step", add)
    visit.expect("sum", 0, 0, 0, 0)
    visit.move(f"advance {write}", write)
    group = [(x, y) for y in range(32, 48) for x in range(16, 32)]
    visit.expect_all("sum.x", group, lambda x, y: [blurred(0, x, y)], SLACK)

    # No work-item of the first launch meets this.
    visit.ask(f"break unsharp.cl:{write} if val.x > 0.99f")
    visit.move(
        "continue", write, "[Launch 2 of unsharp_local", f"[Work-item {(*SPOT, 0)}"
    )
    visit.expect("(val + (val - sum) * amount).x", 2 - blurred(1, *SPOT), slack=SLACK)
    visit.leave()
