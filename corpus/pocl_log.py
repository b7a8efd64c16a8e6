"""Counts launches from PoCL's own log, which owes nothing to ndscope.

The debug log goes unbuffered to stderr. POCL_TRACING's file would be tidier, but it is
buffered, and stays empty when a program ends without cleaning up.
"""

import re

ENVIRONMENT = {"POCL_DEBUG": "events"}

# PoCL makes an event for every command, asked for or not. Newer versions add the "for".
LAUNCH = re.compile(r"Created event \d+ \(\w+\) (?:for )?Command ndrange_kernel")
LOG_LINE = re.compile(
    r"POCL_DEBUG flags|\] POCL: in fn |\*\*\* \w+ \*\*\*", re.IGNORECASE
)


def count_launches(stderr: str) -> int | None:
    """None when PoCL ran no kernel, as when the program used another runtime."""
    return len(LAUNCH.findall(stderr)) or None


def without_log(stderr: str) -> list[str]:
    return [line for line in stderr.splitlines() if not LOG_LINE.search(line)]
