"""pyopencl's scan, as workloads/pyopencl_scan.py calls it.

Each work-item sums a stretch of its own, and then the group adds these sums up in a tree.
pyopencl chooses the stretch's length and the group's size for the device.
"""

from itertools import accumulate

from visit import Visit

LENGTH, ITEM = 20_000, 5
FIRST = [index * 7 % 11 for index in range(LENGTH)]
SECOND = list(accumulate(FIRST))


def session(visit: Visit) -> None:
    visit.enter("scan_lev1")
    visit.expect("N", LENGTH)
    visit.expect("input_ary[100]@8", *FIRST[100:108])
    length, width = (
        int(visit.lines[visit.line(f"#define psc_{name} ")].split()[-1])
        for name in ["K", "WG_SIZE"]
    )
    visit.expect("get_local_size(0)", width)
    start, middle = ITEM * length, length // 2

    def total(item: int) -> int:
        return sum(FIRST[item * length : (item + 1) * length])

    add = visit.line("psc_sum = psc_SCAN_EXPR(")
    store = visit.line("psc_ldata[psc_k][psc_LID_0].psc_value = psc_sum", add)
    chosen = f"psc_unit_base == 0 && psc_LID_0 == {ITEM} && psc_k == {middle}"
    visit.ask(f"break {add} if {chosen}")
    visit.move("continue", add, f"[Work-item ({ITEM}, 0, 0)")
    variables = visit.ask("info locals")
    visit.expect_in(variables, "psc_tmp", FIRST[start + middle])
    visit.expect_in(variables, "psc_sum", sum(FIRST[start : start + middle]))
    visit.move("step", store)
    visit.expect("psc_sum", sum(FIRST[start : start + middle + 1]))
    visit.move("reverse-step", add)
    visit.expect("psc_sum", sum(FIRST[start : start + middle]))
    # A struct in local memory, before and after the one that is being added.
    visit.expect(f"psc_ldata[psc_k - 1][{ITEM}]", sum(FIRST[start : start + middle]))
    visit.expect(f"psc_ldata[psc_k + 1][{ITEM}]", FIRST[start + middle + 1])

    barrier = visit.line("local_barrier()", store)
    tree = visit.line("psc_scan_type psc_val =", barrier)
    group = [(x, 0) for x in range(width)]
    visit.move(f"advance {barrier}", barrier)
    visit.expect_all("psc_sum", group, lambda x, _: [total(x)])
    visit.move("next", tree)
    visit.expect("psc_ldata[psc_K][0]@8", *map(total, range(8)))
    update = visit.line("if (psc_LID_0 > 0)", tree)
    visit.move(f"advance {update}", update)
    visit.expect_all("psc_val", group, lambda x, _: [SECOND[(x + 1) * length - 1]])

    # The second call sums what the first call's three kernels have left.
    visit.move("continue", add, "[Launch 2 of scan_lev1", f"({ITEM}, 0, 0)")
    visit.expect("psc_sum", sum(SECOND[start : start + middle]))
    visit.expect("input_ary[N - 1]", SECOND[-1])
    visit.ask("delete")
    visit.ask("break scan_final_update")
    visit.ask("continue", "[Launch 2 of scan_final_update")
    visit.compare("the result", [float(visit.result.split()[-1])], [sum(SECOND)])
    visit.leave()
