"""A split as a report."""

from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number, percent, quoted, shortened
from tabwitness.report.blocks import Block, Document, Item, Items, Paragraph, Section, Table
from tabwitness.splitting.parts import LEFT_OUT, Part
from tabwitness.splitting.resolution import Resolution
from tabwitness.splitting.result import Method, Split

_MOST_CLASSES = 50
# A smaller design effect does not move the margin by a twentieth.
_NOTICEABLE_EFFECT = 1.1
# With fewer rows, the normal margin at 90% passes 100%.
_FEWEST_FOR_A_MARGIN = 35


def describe_split(result: Split) -> Document:
    raised = [finding for finding in result.notices if finding.level is not Level.NOTE]
    items = Items([Item(notice.level, notice.check, notice.message) for notice in raised])
    notes = [
        Paragraph(finding.message, quiet=True)
        for finding in result.notices
        if finding not in raised
    ]
    passed = "; ".join(check.reason for check in result.checks if check.outcome == "passed")
    closing = [Paragraph(f"Checked: {passed}.", quiet=True)]
    if files := [*result.files.values()]:
        names = listing(file.name for file in files)
        closing.append(Paragraph(f"Saved in {files[0].parent}, with passports: {names}.", True))
    checks = [
        (check.check, check.outcome.replace("-", " "), check.reason) for check in result.checks
    ]
    sections = [
        Section("Parts", [_parts(result), *_reasons(result)], in_terminal=True),
        Section("What to keep in mind", [items, *notes], in_terminal=True),
        Section("What the test rows can tell", _resolution(result), True, terminal_blocks=1),
        Section("Classes", _classes(result)),
        Section("Result", closing, in_terminal=True),
        Section("Checks", [Table(("Check", "Outcome", "Detail"), checks)]),
    ]
    summary = counted(result.rows, "row")
    return Document(
        "split", result.name, summary, method_text(result.method), result.level, sections
    )


def method_text(method: Method) -> str:
    ways = []
    if method.groups:
        ways.append(f"by group ({listing(method.groups)})")
    if method.time:
        ways.append(f"by time ({listing(method.time)})")
    text = "Split " + f"into {method.folds} folds " * bool(method.folds)
    text += " and ".join(ways) or "at random"
    text += f", with a gap of {method.gap}" * bool(method.gap)
    text += f", stratified by {method.target}" * method.stratified
    return text + ", with copies on one side" * bool(method.copies) + "."


def _parts(result: Split) -> Table:
    method, parts = result.method, result.parts
    columns = {
        "Part": [part.name for part in parts],
        "Rows": [f"{part.rows:,}" for part in parts],
        "Share": [percent(part.rows / result.rows) for part in parts],
    }
    for at, name in enumerate(method.groups):
        title = "Groups" if len(method.groups) == 1 else f"Groups {at + 1}"
        columns[title] = [f"{part.groups[name]:,}" if part.groups else "" for part in parts]
    target = shortened(method.target or "", 20)
    if classes := parts[0].classes:
        rarest = min(classes, key=lambda label: sum(p.classes.get(label, 0) for p in parts))
        columns[f"{target} = {shortened(rarest, 20)}"] = [_share(part, rarest) for part in parts]
    elif any(part.mean is not None for part in parts):
        columns[f"Mean {target}"] = ["" if p.mean is None else number(p.mean) for p in parts]
    figures = frozenset(range(1, len(columns)))
    if method.time:
        columns["From"] = [(part.start or "").replace("T", " ") for part in parts]
        columns["To"] = [(part.end or "").replace("T", " ") for part in parts]
    return Table([*columns], [*zip(*columns.values(), strict=True)], figures)


def _share(part: Part, label: str) -> str:
    total = sum(part.classes.values())
    return percent(part.classes[label] / total) if total else ""


def _reasons(result: Split) -> list[Block]:
    rows = [
        (part.name, f"{count:,}", reason)
        for part in result.parts
        for reason, count in part.reasons.items()
    ]
    return [Table(("Left out", "Rows", "Reason"), rows, frozenset({1}))]


def _classes(result: Split) -> list[Block]:
    parts = [part for part in result.parts if part.role != LEFT_OUT]
    parts = [part for part in parts if part.role == "test" or not part.fold]
    labels = sorted(parts[0].classes, key=lambda label: sum(p.classes[label] for p in parts))
    rows = [
        (shortened(label), *(f"{p.classes[label]:,} ({_share(p, label) or '0%'})" for p in parts))
        for label in labels[:_MOST_CLASSES]
    ]
    head = ("Class, rarest first", *(part.name for part in parts))
    return [Table(head, rows, frozenset(range(1, len(head))))]


def _points(share: float) -> str:
    return f"{number(100 * share, 2)} points"


def _resolution(result: Split) -> list[Block]:
    found, method = result.resolution, result.method
    if found is None:
        return [Paragraph(f"No test row has a value of {method.target}, so none can be scored.")]
    rows = counted(found.rows, "test row") + " over all folds" * bool(method.folds)
    if found.design_effect >= _NOTICEABLE_EFFECT:
        cause = "neighbours in time" if found.alike_within == "time" else found.alike_within
        rows += (
            f", worth about {number(round(found.effective_rows))} independent ones (a design "
            f"effect of {number(found.design_effect, 2)} from {cause})"
        )
    if method.target and not result.parts[0].classes:
        told = f"With {rows}, an RMSE is known to about ±{percent(found.rmse_margin)} of itself."
        more = "That is a 95% margin for normal errors. Heavy tails widen it."
    else:
        told, more = _for_classes(found, rows)
    if method.time and not method.target:
        told += " That is at best: --target lets it allow for neighbours in time being alike."
    blocks: list[Block] = [Paragraph(told), Paragraph(more)]
    if found.alike_within:
        alike = "the target is" if method.target else "the columns are"
        assumed = f"The design effect takes a model's errors to be as alike as {alike}."
        blocks.append(Paragraph(assumed, quiet=True))
    return blocks


def _for_classes(found: Resolution, rows: str) -> tuple[str, str]:
    score = percent(found.accuracy)
    interval = f"{100 * found.low:.1f}% to {100 * found.high:.1f}%"
    enough = found.effective_rows >= _FEWEST_FOR_A_MARGIN
    known = f"is known to ±{_points(found.margin)}" if enough else f"could be {interval}"
    told = f"With {rows}, an accuracy of {score} {known}."
    if found.rarest_class is not None and found.rarest_rows and found.recall_margin:
        recall = (
            f"a recall of {score} is known to ±{_points(found.recall_margin)}"
            if found.accuracy + found.recall_margin <= 1
            else "too few to know its recall within 10 points"
        )
        told += (
            f" The rarest class, {quoted(found.rarest_class)}, has {found.rarest_rows:,}: {recall}."
        )
    rival = (
        f"A rival must be {_points(found.detectable_gain)} better"
        if found.detectable_gain
        else "Even a perfect rival is not enough better"
    )
    return told, (
        f"Wilson's 95% interval is {interval}. {rival} for an unpaired test to show it four times "
        "in five. A paired test on the same rows needs less."
    )
