"""A measured figure, its verdict, and the table of them all."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Unit = Literal["ns", "bytes"]

SCALES: dict[Unit, list[tuple[float, str]]] = {
    "ns": [(1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns")],
    "bytes": [(1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")],
}


@dataclass(frozen=True)
class Figure:
    """ndscope's `value`, held to a share of a peer's, to a limit, or to nothing."""

    name: str
    unit: Unit
    value: float
    peer_name: str = ""
    peer: float | None = None
    max_ratio: float | None = None
    max_value: float | None = None
    # Every repeat of every variant, so that the noise can be judged afterwards.
    samples: dict[str, list[float]] = field(default_factory=dict)

    @property
    def ratio(self) -> float | None:
        return self.value / self.peer if self.peer and self.peer > 0 else None

    @property
    def met(self) -> bool | None:
        """None when there is no target, or no peer to apply it to."""
        if self.max_value is not None:
            return self.value <= self.max_value
        if self.max_ratio is not None and self.ratio is not None:
            return self.ratio <= self.max_ratio
        return None


def quantity(value: float, unit: Unit) -> str:
    rounded = float(f"{value:.3g}")
    scale, symbol = next(
        (step for step in SCALES[unit] if abs(rounded) >= step[0]), SCALES[unit][-1]
    )
    return f"{rounded / scale:.3g} {symbol}"


def cells(figure: Figure) -> list[str]:
    peer = target = verdict = ""
    if figure.peer is not None:
        peer = f"{quantity(figure.peer, figure.unit)} ({figure.peer_name})"
    if figure.max_value is not None:
        target = f"≤ {quantity(figure.max_value, figure.unit)}"
    elif figure.max_ratio is not None:
        target = f"≤ {figure.max_ratio:.3g} ×"
    if target:
        verdict = {True: "met", False: "**missed**", None: "no peer"}[figure.met]
    ratio = "" if figure.ratio is None else f"{figure.ratio:.3g} ×"
    value = quantity(figure.value, figure.unit)
    return [figure.name, value, peer, ratio, target, verdict]


def markdown_table(figures: Iterable[Figure]) -> str:
    header = ["figure", "ndscope", "peer", "ratio", "target", "verdict"]
    rows = [header, ["---"] * len(header), *map(cells, figures)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
