"""A checked assignment's description, none of which grows with the rows."""

from collections.abc import Callable
from dataclasses import dataclass

from tabwitness.findings import Finding
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.design import Design
from tabwitness.splitting.findings import review
from tabwitness.splitting.parts import Part, list_parts
from tabwitness.splitting.resolution import Resolution, resolve
from tabwitness.splitting.validation import Check, require_sound


@dataclass(frozen=True)
class Summary:
    parts: tuple[Part, ...]
    checks: tuple[Check, ...]
    resolution: Resolution | None
    notices: tuple[Finding, ...]
    duplicates: int


def summarize(
    design: Design, icc: float, moment: Callable[[float], str], assigned: Assigned
) -> Summary:
    """`icc` is as `resolve` takes it, and `moment` formats a time."""
    checks = require_sound(assigned, design)
    parts = tuple(list_parts(assigned, design, moment))
    notices = tuple(review(assigned, design, parts))
    return Summary(parts, checks, resolve(assigned, icc), notices, assigned.duplicates)
