"""CLBlast's Xgemm, as workloads/sgemm_tiled.c tunes and calls it.

A group of 4 × 4 work-items makes 16 × 16 of C, and each of them four columns of a float4.
"""

from visit import Visit

SIDE, TILE, ALPHA, BETA = 64, 16, 2, 3


def element(modulus: int, row: int, column: int) -> int:
    return (column * SIDE + row) * 7 % modulus


def a(row: int, k: int) -> list[int]:
    return [element(101, row + lane, k) for lane in range(4)]


def b(k: int, column: int) -> int:
    return element(37, k, column)


def product(row: int, column: int, terms: int = SIDE) -> list[int]:
    """Of four rows, over the first `terms` of k."""
    return [
        sum(a(row, k)[lane] * b(k, column) for k in range(terms)) for lane in range(4)
    ]


def c(row: int, column: int, calls: int) -> list[int]:
    if calls == 0:
        return [element(23, row + lane, column) for lane in range(4)]
    pairs = zip(product(row, column), c(row, column, calls - 1), strict=True)
    return [ALPHA * new + BETA * old for new, old in pairs]


def tiles(visit: Visit) -> None:
    """Work-item (9, 6) fetches its second tile, and multiplies."""
    row, column, first_row = 36, 24, 32
    fetch = visit.line(
        "GlobalToLocalB(bgm, blm", visit.line("INLINE_FUNC void XgemmBody")
    )
    barrier = visit.line("barrier(", fetch)
    loop = visit.line("for (int pwi", barrier)
    chosen = "get_global_id(0) == 9 && get_global_id(1) == 6 && kwg == 16"
    visit.ask(f"tbreak {fetch} if {chosen}")
    visit.move("continue", fetch, "(9, 6, 0): group (2, 1, 0), local id (1, 2, 0)")
    visit.expect_in(visit.ask("info locals"), "tid", 9)
    visit.expect(
        "cpm", *(it for n in range(4) for it in product(row, column + n, TILE))
    )

    # It has stored its own part of the new tile. The others' parts come with the barrier.
    visit.expect("alm[8 * 4 + 1]", *a(row, TILE + 8))
    visit.move("next", barrier)
    visit.expect("alm[0]", *a(first_row, 0))
    visit.move("next", loop)
    visit.expect(
        "alm[0]@4", *(it for m in range(4) for it in a(first_row + 4 * m, TILE))
    )
    visit.expect("blm[1].yx", b(TILE, 19), b(TILE, 18))
    visit.move("reverse-next", barrier)
    visit.expect("alm[0]", *a(first_row, 0))

    call = visit.line("cpm[", visit.line("#elif VWN == 2", loop))
    callee = visit.line("INLINE_FUNC realM MultiplyAddVector")
    first = visit.line("MultiplyAdd(", visit.line("#elif VWM == 4", callee))
    before, after = product(row, column, TILE), product(row, column, TILE + 1)
    visit.move(f"advance {call}", call)
    visit.move("step", first, "MultiplyAddVector")
    visit.ask("backtrace", "MultiplyAddVector", "XgemmBody", "Xgemm")
    arguments = visit.ask("info args")
    visit.expect_in(arguments, "avec", *a(row, TILE))
    visit.expect_in(arguments, "bval", b(TILE, column))
    visit.move("step 2", first + 2)
    visit.expect("cvec", *after[:2], *before[2:])
    visit.move("reverse-step", first + 1)
    visit.expect("cvec", *after[:1], *before[1:])
    visit.expect_in(visit.move("finish", call), "Value returned", *after)

    second_barrier = visit.line("barrier(", call)
    visit.move(f"advance {second_barrier}", second_barrier)
    group = [(x, y) for y in range(4, 8) for x in range(8, 12)]
    visit.expect_all("cpm[3]", group, lambda x, y: product(4 * x, 4 * y + 3, 2 * TILE))


def results(visit: Visit) -> None:
    """The last four elements of C, in both calls."""
    row, column = SIDE - 4, SIDE - 1
    store = visit.line(
        "cgm[index] = result", visit.line("INLINE_FUNC void StoreResults")
    )
    visit.ask(f"break {store} if index == {SIDE * SIDE // 4 - 1}")
    for calls, news in enumerate(["", "[Launch 2 of Xgemm"], 1):
        visit.move("continue", store, news, "[Work-item (15, 15, 0)")
        visit.expect("xval", *product(row, column))
        visit.expect("cgm[index]", *c(row, column, calls - 1))
        visit.expect("result", *c(row, column, calls))
    visit.compare(
        "the result", [float(visit.result.split()[-1])], c(row, column, 2)[3:]
    )


def session(visit: Visit) -> None:
    visit.enter("Xgemm")
    arguments = visit.ask("info args")
    visit.expect_in(arguments, "kSizeK", SIDE)
    visit.expect_in(arguments, "arg_beta", BETA)
    tiles(visit)
    results(visit)
    visit.leave()
