"""Seeded pairs of tables, and what a comparison says of them."""

import numpy as np
import polars as pl

from tabwitness import compare


def people(seed, rows=400):
    random = np.random.default_rng(seed)
    height = random.normal(170, 9, rows).round(1)
    return pl.DataFrame(
        {
            "height": height,
            "income": random.lognormal(10, 0.5, rows).round(2),
            "town": random.choice(["Ayr", "Bath", "Cork"], rows),
            "bought": np.where(height + random.normal(0, 15, rows) > 170, "yes", "no"),
        }
    )


def halves(table, seed=0):
    first = np.random.default_rng(seed).random(len(table)) < 0.5
    return table.filter(first), table.filter(~first)


def raised(reference, current, **options):
    """The findings graver than a note."""
    result = compare(reference, current, **options)
    assert not result.crashed, result.checks
    assert all(finding.exhibit.charts for finding in result.findings)
    assert result.to_json() and result.to_html()
    return [finding for finding in result.findings if finding.level != "note"]


def named(findings):
    return [(str(one.level), one.check, *one.columns) for one in findings]
