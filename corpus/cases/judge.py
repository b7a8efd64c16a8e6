"""Compares the JSON of `check` and `lines` with what a case expects.

Each function yields a sentence for everything that is wrong.
"""

import json
import math
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePath

from case_file import Case, Mark, Row, Spot

# The keys of `// count:`, and those of the JSON.
COUNTS = {
    "global_read": "global_read_bytes",
    "global_write": "global_write_bytes",
    "local_read": "local_read_bytes",
    "local_write": "local_write_bytes",
    "constant_read": "constant_read_bytes",
    "private_read": "private_read_bytes",
    "private_write": "private_write_bytes",
    "image_reads": "image_reads",
    "image_writes": "image_writes",
    "float": "float_operations",
    "int": "integer_operations",
    "barriers": "barriers",
}
# One missing or misplaced barrier shows at several lines.
SPREADING = {"data-race", "barrier-divergence"}


def spot(row: Row) -> Spot:
    return PurePath(row.get("file", "")).name, row.get("line", 0)


def where(at: Spot) -> str:
    return f"{at[0]}:{at[1]}"


def told(finding: Row) -> str:
    places = " and ".join(where(spot(row)) for row in [finding, *finding["related"]])
    return f"{finding['id']} at {places} ({finding['message']})"


def omissions(result: Row) -> Iterator[str]:
    for omission in result["omissions"]:
        yield f"an omission at {where(spot(omission))} ({omission['reason']})"


def wrong_details(mark: Mark, finding: Row) -> Iterator[str]:
    for key, wanted in mark.details.items():
        value = finding[key]
        found = ",".join(map(str, value)) if key == "work_item" else str(value)
        if found != wanted:
            yield f"{key} is {found}, not {wanted}, in {told(finding)}"


def is_at(finding: Row, marked: set[Spot]) -> bool:
    if finding["id"] != "data-race":
        return spot(finding) in marked
    both = {spot(row) for row in [finding, *finding["related"][:1]]}
    has_pair = bool(finding["related"]) and len(both) == min(len(marked), 2)
    return has_pair and both <= marked


def bug(case: Case, result: Row) -> Iterator[str]:
    marks = {mark.spot: mark for mark in case.marked("expect")}
    (wanted,) = {mark.head for mark in marks.values()}
    findings = result["findings"]
    hits = [row for row in findings if row["id"] == wanted and is_at(row, set(marks))]
    if hits:
        yield from wrong_details(marks[spot(hits[0])], hits[0])
    else:
        found = "; ".join(map(told, findings)) or "nothing"
        yield f"no {wanted} at {' and '.join(map(where, marks))}, but {found}"
    allowed = {*case.words("allow"), *({wanted} & SPREADING)}
    for finding in findings:
        if hits and finding not in hits and finding["id"] not in allowed:
            yield f"also {told(finding)}"
    yield from omissions(result)


def same_behaviour(case: Case, result: Row, output: str | None) -> Iterator[str]:
    if output != "identical":
        yield f"the output is not the plain kernel's: {json.dumps(output)}"
    printed = [
        {key: row[key] for key in ("work_item", "text")} for row in result["printed"]
    ]
    for found, wanted in zip_longest(printed, case.printed()):
        if found != wanted:
            yield f"printed {json.dumps(found)}, not {json.dumps(wanted)}"
    yield from omissions(result)


def clean(case: Case, result: Row) -> Iterator[str]:
    for finding in result["findings"]:
        yield f"a false {told(finding)}"
    (kernel,) = result["kernels"]
    if kernel["skipped"]:
        yield f"not checked ({kernel['skipped']})"
    else:
        yield from same_behaviour(case, result, kernel["output"])


def figure(text: str) -> int:
    """The value of a sum of products, such as `64*4+1`."""
    return sum(math.prod(map(int, term.split("*"))) for term in text.split("+"))


def counts(case: Case, lines: dict[Spot, Row]) -> Iterator[str]:
    marks = {mark.spot: mark for mark in case.marked("count")}
    for at in sorted({*marks, *lines}):
        mark = marks.get(at, Mark(at, "count", "0", {}))
        wanted = dict.fromkeys(COUNTS.values(), "0") | {"executions": mark.head}
        wanted |= {COUNTS[key]: text for key, text in mark.details.items()}
        for key, text in wanted.items():
            found = lines.get(at, {}).get(key, 0)
            if text != "?" and found != figure(text):
                yield f"{where(at)} has {found} {key}, not {figure(text)}"


def modelled(mark: Mark, figures: Row) -> Iterator[str]:
    for key, text in mark.details.items():
        if key == "advice":
            continue
        value = figures.get(key)
        found = [value["cost"], value["ideal"]] if isinstance(value, dict) else [value]
        if not all(
            part is not None and math.isclose(part, float(wanted), abs_tol=0.01)
            for part, wanted in zip(found, text.split("/"), strict=False)
        ):
            yield f"{where(mark.spot)} has {key} {'/'.join(map(str, found))}, not {text}"


def model(case: Case, result: Row, lines: dict[Spot, Row]) -> Iterator[str]:
    marks = case.marked("model")
    for mark in marks:
        yield from modelled(mark, lines.get(mark.spot, {}).get("modelled", {}))
    wanted = {(m.details["advice"], m.spot) for m in marks if "advice" in m.details}
    found = {(advice["id"], spot(advice)) for advice in result["findings"]}
    for advice, at in sorted(wanted - found):
        if advice != "?":
            yield f"no advice {advice} at {where(at)}"
    left_open = {at for advice, at in wanted if advice == "?"}
    for advice, at in sorted(found - wanted):
        if at not in left_open:
            yield f"needless advice {advice} at {where(at)}"


def profile(case: Case, result: Row) -> Iterator[str]:
    yield from same_behaviour(case, result, result["output"])
    lines = {spot(line): line for line in result["lines"]}
    if not any(line["executions"] for line in lines.values()):
        yield "no line ran"
    if case.marked("count"):
        yield from counts(case, lines)
    if case.marked("model"):
        yield from model(case, result, lines)
