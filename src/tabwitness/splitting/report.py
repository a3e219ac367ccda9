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
_CAUSES = {"groups": "groups", "copies": "duplicates", "time": "correlation over time"}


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
        Section("Sets", [_parts(result), *_reasons(result)], in_terminal=True),
        Section("What to keep in mind", [items, *notes], in_terminal=True),
        Section("Precision of the test set", _resolution(result), True, terminal_blocks=1),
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
    text = f"Split into {method.folds} folds " if method.folds else "Split "
    text += " and ".join(ways) or "at random"
    if method.gap:
        text += f", with an embargo of {method.gap}"
    if method.stratified:
        text += f", stratified by {method.target}"
    if method.copies:
        text += ", with duplicates kept together"
    return text + "."


def _parts(result: Split) -> Table:
    method, parts = result.method, result.parts
    columns = {
        "Set": [part.name for part in parts],
        "Rows": [f"{part.rows:,}" for part in parts],
        "Proportion": [percent(part.rows / result.rows) for part in parts],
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
    rows = counted(found.rows, "test row")
    if method.folds:
        rows += " over all folds"
    if found.design_effect >= _NOTICEABLE_EFFECT:
        rows += (
            f" (an effective sample size of about {number(round(found.effective_rows))}, after a "
            f"design effect of {number(found.design_effect, 2)} from "
            f"{_CAUSES[found.alike_within or 'groups']})"
        )
    if method.target and not result.parts[0].classes:
        main = f"With {rows}, an RMSE has a margin of error of about ±{percent(found.rmse_margin)}."
        more = "That is a 95% margin for normally distributed errors. Heavy tails widen it."
    else:
        main, more = _for_classes(found, rows)
    if method.time and not method.target:
        main += " That is the best case: pass --target to allow for correlation over time."
    blocks: list[Block] = [Paragraph(main), Paragraph(more)]
    if found.alike_within:
        alike = "the target is" if method.target else "the columns are"
        assumed = f"The design effect assumes that a model's errors are as correlated as {alike}."
        blocks.append(Paragraph(assumed, quiet=True))
    return blocks


def _for_classes(found: Resolution, rows: str) -> tuple[str, str]:
    score = percent(found.accuracy)
    interval = f"{100 * found.low:.1f}% to {100 * found.high:.1f}%"
    main = f"With {rows}, an accuracy of {score} "
    if found.effective_rows >= _FEWEST_FOR_A_MARGIN:
        main += f"has a margin of error of ±{_points(found.margin)}."
    else:
        main += f"has a 95% confidence interval of {interval}."
    if found.rarest_class is not None and found.rarest_rows and found.recall_margin:
        recall = (
            f"so a recall of {score} has a margin of ±{_points(found.recall_margin)}"
            if found.accuracy + found.recall_margin <= 1
            else "too few to estimate its recall within 10 points"
        )
        count = counted(found.rarest_rows, "test row")
        main += f" The rarest class, {quoted(found.rarest_class)}, has {count}, {recall}."
    rival = (
        f"Another model must be {_points(found.detectable_gain)} better"
        if found.detectable_gain
        else "Even a perfect model would not be enough better"
    )
    return main, (
        f"The Wilson 95% confidence interval is {interval}. {rival} for an unpaired test to detect "
        "the difference with 80% power. A paired test on the same rows detects smaller ones."
    )
