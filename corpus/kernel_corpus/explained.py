"""The findings in the corpus that are true, each judged from the kernel's source."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any


@dataclass(frozen=True)
class Explained:
    # A pattern for PACKAGE/RUN/KERNEL.
    kernels: str
    finding: str
    # A part of the line that the finding shows.
    source: str
    reason: str


EXPLAINED: list[Explained] = []


def explanation(capsule: str, finding: dict[str, Any]) -> Explained | None:
    name = f"{capsule.rpartition('/')[0]}/{finding['kernel']}"
    matches = (
        known
        for known in EXPLAINED
        if known.finding == finding["id"]
        and known.source in finding["source"]
        and fnmatchcase(name, known.kernels)
    )
    return next(matches, None)
