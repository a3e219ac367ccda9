"""An embedding in words, tables and maps."""

import math

from tabwitness.embedding.quality import ColumnQuality
from tabwitness.embedding.result import Embedding
from tabwitness.models.random_projection import safe_dimensions
from tabwitness.phrasing import counted, estimate_text, listing, number, percent
from tabwitness.report.blocks import Block, Document, Facts, Paragraph, Plots, Section, Table
from tabwitness.results.sections import (
    notices_section,
)
from tabwitness.stats.resampling import Estimate

# A longer table shows the best and the worst columns first, and the whole of it only on the page.
_SHORT_TABLE = 16
# Below this share recovered, a column's values cannot be read off the map.
_LOST = 0.1
_EPSILON = 0.5
# Single precision changes a distance by less than this.
_EXACT = 1e-3
_TITLES = {"forest": "forest autoencoder", "projection": "random projection"}


def describe_embedding(result: Embedding) -> Document:
    used = counted(len(result.reconstruction.columns), "column")
    summary = (
        f"{counted(result.rows, 'row')}, {used} in {counted(len(result.added), 'dimension')}, "
        f"by {_TITLES[result.method]}"
    )
    first, last = result.added[0], result.added[-1]
    added = listing(result.added) if len(result.added) < 4 else f"{first} to {last}"
    made = f"Wrote {result.out}" if result.out else "The table is in .frame and .dataset"
    sections = [
        Section("The map", [Plots(result.maps), Paragraph(_how_to_read(result), quiet=True)]),
        _by_column(result),
        notices_section(result.notices),
        Section("How it was made", [Facts(_method(result))]),
        Section(
            "Written" if result.out else "Made",
            [Paragraph(f"{made}, with {added}.")],
            in_terminal=True,
        ),
    ]
    return Document("embed", result.name, summary, _verdict(result), result.level, sections)


def _share(share: Estimate | None) -> str:
    if share is None:
        return "nothing to recover"
    if not math.isfinite(share.low) or share.low == share.high:
        return f"{share.value:.0%}"
    return estimate_text(share, share=True)


def _verdict(result: Embedding) -> str:
    if distortion := result.distortion:
        if distortion.worst < _EXACT:
            return "The distances between rows are preserved."
        return (
            f"95% of squared distances between rows became {number(distortion.low, 2)} to "
            f"{number(distortion.high, 2)} times their original size."
        )
    quality = result.reconstruction
    if quality.recovered is None:
        return "The held-out rows were too similar to measure how much the embedding keeps."
    text = (
        f"On held-out rows, the embedding recovers {_share(quality.recovered)} of the variation "
        "in the average column."
    )
    lost = [
        column.name
        for column in quality.columns
        if column.recovered and column.recovered.value < _LOST
    ]
    return f"{text} It keeps almost nothing of {listing(lost, 3)}." if lost else text


def _how_to_read(result: Embedding) -> str:
    text = "Each dot is a row, and similar rows are close together. The axes have no unit."
    if len(result.added) == 1:
        return f"{text} With one dimension, height is only the row's place in the file."
    return f"{text} Only the first two dimensions are drawn." if len(result.added) > 2 else text


def _error(column: ColumnQuality, error: float) -> str:
    if math.isnan(error):
        return ""
    if column.kind == "category":
        return f"{percent(error)} wrong"
    if column.kind == "time":
        unit, size = ("days", 86400) if column.baseline >= 86400 else ("minutes", 60)
        return f"± {number(error / size)} {unit}"
    return f"± {number(error)}"


def _by_column(result: Embedding) -> Section:
    quality, new = result.reconstruction, result.on_new_rows
    elsewhere = (
        {quality.name: [_share(quality.recovered)] for quality in new.columns} if new else {}
    )
    ranked = sorted(
        quality.columns, key=lambda quality: -(quality.recovered.value if quality.recovered else 0)
    )
    rows = [
        [
            quality.name,
            _share(quality.recovered),
            _error(quality, quality.error),
            _error(quality, quality.baseline),
            *elsewhere.get(quality.name, []),
        ]
        for quality in ranked
    ]
    head = ["Column", "Recovered", "Error", "Baseline error"]
    if new:
        head.append(f"In {result.name}")
    figures, half = frozenset(range(1, len(head))), _SHORT_TABLE // 2
    note = Paragraph(
        f"{counted(quality.rows, 'row')} of {result.fitted_on}, held out {result.held_out_by}, "
        "were embedded and then reconstructed from their nearest neighbours. Recovered is the "
        "reduction in error against a baseline that predicts the mean or the most common "
        "category: R² for a number, and the reduction in misclassified rows for a category. "
        "Ranges are 95% confidence intervals.",
        quiet=True,
    )
    title = "Reconstruction by column"
    if len(rows) <= _SHORT_TABLE + 1:
        return Section(title, [Table(head, rows, figures), note], True, 1)
    cut = [f"… {len(rows) - _SHORT_TABLE:,} more", *[""] * (len(head) - 1)]
    blocks: list[Block] = [
        Table(head, [*rows[:half], cut, *rows[-half:]], figures),
        note,
        Paragraph("The columns in between:"),
        Table(head, rows[half:-half], figures),
    ]
    return Section(title, blocks, True, 1)


def _method(result: Embedding) -> list[tuple[str, str]]:
    facts = [("Fitted on", f"{counted(result.fitted_rows, 'row')} of {result.fitted_on}")]
    if distortion := result.distortion:
        safe = safe_dimensions(max(2, result.rows), _EPSILON)
        measured = (
            f"Over {counted(distortion.pairs, 'pair')} of rows, the median squared distance "
            f"became {number(distortion.median, 2)} times its original size, and the worst "
            f"changed by {percent(distortion.worst)}."
        )
        bound = (
            f"{safe:,} dimensions are enough to keep all distances within {percent(_EPSILON)} "
            "(the Johnson-Lindenstrauss bound)."
        )
        return [*facts, ("Distortion", measured), ("In theory", bound)]
    rounds = ", then ".join(map(percent, result.accuracies))
    return [
        *facts,
        ("Accuracy on real versus shuffled rows", f"{rounds}. Chance is 50%."),
        ("Eigenvalues", listing((number(eigenvalue, 2) for eigenvalue in result.eigenvalues), 8)),
    ]
