"""The planters. Each imitates the way in which one kind of fault gets into an export."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from itertools import permutations
from typing import NamedTuple

import numpy as np
import polars as pl
from planted_table import Planting, Table, Unsuited, written

# The shares of rows that a fault takes. 0 stands for a single row.
SLIPS, HABITS, BATCHES = (0, 0.002, 0.005, 0.01), (0.01, 0.03, 0.1), (0.02, 0.05, 0.2)
KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
CITIES = (
    "São Paulo, Zürich, Málaga, Kraków, Montréal, Malmö, Bogotá, Düsseldorf, L’Aquila, Besançon, "
    "London, Madrid, Boston, Lagos, Osaka, Lyon, Porto, Leeds, Perth, Denver, Turin, Bergen"
)
UNITS = (("kg", "lb", 2.2046), ("km", "mi", 0.6214), ("cm", "mm", 10), ("GB", "MB", 1024))
CODES = ("missing-code",)
FAR = ("outlier", "impossible-value", "mixed-units", "influential-row")
RELATIONS = ("inconsistent-columns",)
SPELLINGS = ("typos", "spelling-variants")
DAMAGE = ("damaged-text",)


class Kind(NamedTuple):
    plant: Callable[[Table], Planting]
    checks: tuple[str, ...]  # those that are right to report it


KINDS: dict[str, Kind] = {}


def planter(*checks: str) -> Callable:
    def register(plant: Callable[[Table], Planting]) -> Callable[[Table], Planting]:
        KINDS[plant.__name__.replace("_", "-")] = Kind(plant, checks)
        return plant

    return register


def fill(table: Table, name: str, text: str) -> Planting:
    return table.rewriting(name, table.some(table.filled(name), HABITS), text, lambda _: text)


def last_batch(table: Table, name: str) -> np.ndarray:
    """The rows of a file that was appended after a trip through another program."""
    rows = np.flatnonzero(table.filled(name))
    return rows[-max(2, round(table.pick(BATCHES) * len(rows))) :]


def days(table: Table) -> list[date]:
    return [
        date(2019, 1, 1) + timedelta(int(n)) for n in table.random.integers(0, 1500, table.rows)
    ]


def drawn(table: Table, values: list[str]) -> list[str]:
    return [table.pick(values) for _ in range(table.rows)]


@planter(*CODES)
def code_of_nines(table: Table) -> Planting:
    """The field is filled with nines, or it ends in 8 or 7 for "don't know" and "refused"."""
    name = table.pick(table.positive)
    width = len(str(int(np.nanmax(table.numbers[name])) + 3)) + table.pick([0, 0, 1])
    return fill(table, name, "9" * max(width - 1, 1) + table.pick("999987"))


@planter(*CODES)
def negative_code(table: Table) -> Planting:
    return fill(table, table.pick(table.positive), table.pick(["-1", "-9", "-99", "-999", "-9999"]))


@planter(*CODES)
def zero_code(table: Table) -> Planting:
    """Missing values saved as 0, in a measurement that is never near 0."""
    values = {name: table.numbers[name] for name in table.positive}
    clear = [name for name, v in values.items() if np.nanmin(v) > np.nanstd(v)]
    return fill(table, table.pick(clear), "0")


@planter(*CODES)
def code_in_a_scale(table: Table) -> Planting:
    scales = [
        name
        for name, values in table.numbers.items()
        if table.distinct[name] > 1 and set(values[~np.isnan(values)]) <= set(range(8))
    ]
    return fill(table, table.pick(scales), table.pick(["9", "99", "98", "-1", "-9"]))


@planter(*CODES, "mixed-types")
def text_code(table: Table) -> Planting:
    code = table.pick(["?", "-", "--", ".", "missing", "unknown", "not recorded", "#VALUE!"])
    names = [name for name in table.measures + table.words if code not in table.text[name]]
    return fill(table, table.pick(names), code)


@planter(*CODES)
def filled_median(table: Table) -> Planting:
    name = table.pick(table.measures)
    rows = table.some(table.filled(name), (0.05, 0.1, 0.2))
    [median] = table.written(name, [np.nanmedian(np.delete(table.numbers[name], rows))])
    return table.rewriting(name, rows, median, lambda _: median)


@planter("capped")
def cap(table: Table) -> Planting:
    """Top-coding at a round number, or an instrument's lowest reading."""
    name, side = table.pick(table.measures), table.pick([1, 1, 1, -1])
    values = side * table.numbers[name]
    limit = float(f"{np.nanquantile(values, table.pick([0.9, 0.95, 0.98])):.2g}")
    rows = np.flatnonzero(values > limit)
    if not 3 <= len(rows) <= table.rows / 4:
        raise Unsuited
    [text] = table.written(name, [side * limit])
    return table.rewriting(name, rows, text, lambda _: text)


def far(table: Table, how: str, move: Callable[[np.ndarray], np.ndarray]) -> Planting:
    """Moves values that then lie outside the column's range by half of its width or more."""
    places = []
    for name in table.measures:
        values = table.numbers[name]
        low, high, moved = np.nanmin(values), np.nanmax(values), move(values)
        if (outside := abs(moved - (low + high) / 2) >= high - low).sum() > table.rows / 4:
            places.append((name, moved, outside))
    name, moved, outside = table.pick(places)
    rows = table.some(outside, SLIPS)
    return table.replacing(rows, how, {name: written(moved[rows], table.decimals(name) + 2)})


@planter(*FAR)
def far_high(table: Table) -> Planting:
    """A stray digit in front, or two entries run together."""

    def run_together(values: np.ndarray) -> np.ndarray:
        digits = np.floor(np.log10(np.maximum(abs(values), 1))) + 1
        return values + table.random.integers(1, 10, len(values)) * 10**digits

    return far(table, "a digit in front", run_together)


@planter(*FAR)
def far_low(table: Table) -> Planting:
    def without_first_digit(values: np.ndarray) -> np.ndarray:
        return np.where(values >= 10, values % 10 ** np.floor(np.log10(values.clip(1))), values)

    if table.pick([True, False]):
        return far(table, "a minus sign", lambda values: -abs(values))
    return far(table, "the first digit lost", without_first_digit)


@planter(*FAR)
def slipped_decimal(table: Table) -> Planting:
    factor = table.pick([10, 10, 100, 1000, 0.1, 0.01])
    return far(table, f"times {factor}", lambda values: values * factor)


@planter(*FAR, *RELATIONS)
def odd_combination(table: Table) -> Planting:
    """A cell from a row at the other end, in one of two columns that go closely together."""
    numbers = pl.DataFrame({n: table.numbers[n] for n in table.measures}, nan_to_null=True)
    name, other = table.pick(
        [
            pair
            for pair in permutations(table.measures, 2)
            if abs(numbers.select(pl.corr(*pair, method="spearman")).item() or 0) >= 0.85
        ]
    )
    values = table.numbers[name]
    low, high = np.nanquantile(values, [0.15, 0.85])
    rows = table.some(((values <= low) | (values >= high)) & table.filled(other), SLIPS[:2])
    ends = [values >= high if values[row] <= low else values <= low for row in rows]
    cells = [table.text[name][int(table.pick(np.flatnonzero(end)))] for end in ends]
    return table.replacing(rows, f"against {other}", {name: cells})


@planter(*RELATIONS)
def broken_order(table: Table) -> Planting:
    """Two fields entered the wrong way round. Derived dates are a real column's rank apart."""
    if table.orders:
        first, second = table.pick(table.orders)
    else:
        ranks = pl.Series(table.numbers[table.pick(table.measures)]).rank("min") / table.rows
        opened, (first, second) = days(table), ("opened_on", "closed_on")
        closed = [day + timedelta(int(1 + 60 * r**2)) for day, r in zip(opened, ranks, strict=True)]
        table = table.adding(opened_on=map(str, opened), closed_on=map(str, closed))
    low, high = table.text[first], table.text[second]
    rows = table.some((low != high).fill_null(False), SLIPS)
    return table.replacing(rows, "swapped", {first: high.gather(rows), second: low.gather(rows)})


def edited(table: Table, names: tuple[str, ...]) -> Planting:
    """One cell of a formula is typed over with a usual value, and the rest are not updated."""
    if names[-1] not in table.numbers:  # most rows lack one of its parts
        raise Unsuited
    name = table.pick([names[-1], table.pick(names[:-1])])
    nonzero = np.all([table.numbers[part] != 0 for part in names], axis=0)
    rows = table.some(table.filled(*names) & nonzero, SLIPS)
    usual = table.text[name].drop_nulls()
    cells = [table.pick(usual.filter(usual != old).to_list()) for old in table.text[name][rows]]
    return table.replacing(rows, f"among {', '.join(names)}", {name: cells})


@planter(*RELATIONS)
def broken_sum(table: Table) -> Planting:
    if table.sums:
        return edited(table, table.pick(table.sums))
    # The parts of a total are of one size.
    sizes = {name: np.nanstd(table.numbers[name]) for name in table.measures}
    first = table.pick(table.measures)
    alike = [name for name in sizes if name != first and 0.05 < sizes[name] / sizes[first] < 20]
    parts = list(dict.fromkeys([first, table.pick(alike), table.pick(alike)]))
    total = written(sum(table.numbers[n] for n in parts), max(map(table.decimals, parts)))
    return edited(table.adding(sum_total=total), (*parts, "sum_total"))


@planter(*RELATIONS)
def broken_product(table: Table) -> Planting:
    if table.products:
        return edited(table, table.pick(table.products))
    large = [name for name in table.positive if np.nanmedian(table.numbers[name]) >= 1]
    first, second = table.pick(list(permutations(large, 2)))
    amount = written(table.numbers[first] * table.numbers[second], 2)
    return edited(table.adding(line_amount=amount), (first, second, "line_amount"))


@planter(*RELATIONS)
def broken_dependency(table: Table) -> Planting:
    """A row has another entity's attribute, as after a bad lookup."""
    if table.dependencies:
        key, name = table.pick(table.dependencies)
    else:
        key = table.pick(
            [n for n, values in table.distinct.items() if 5 <= values <= table.rows / 5]
        )
        offices = {v: table.pick(CITIES.split(", ")) for v in table.text[key].unique().sort()}
        table, name = table.adding(branch=map(offices.get, table.text[key])), "branch"
    repeated = table.text.select(pl.len().over(key) >= 3).to_series().to_numpy()
    rows = table.some(repeated & table.filled(key, name), SLIPS)
    values = table.text[name].drop_nulls()
    cells = [table.pick(values.filter(values != old).to_list()) for old in table.text[name][rows]]
    return table.replacing(rows, f"against {key}", {name: cells})


@planter(*RELATIONS, "duplicate-rows", "near-duplicates", "time-gaps")
def repeated_key(table: Table) -> Planting:
    """An id is given out twice. Nothing tells which row had it first, so both are planted."""
    if not table.keys:
        form = table.pick(["{}", "R-{}", "{:08}"])
        serials = 1000 + table.random.integers(1, 4, table.rows).cumsum()
        table = table.adding(record_id=map(form.format, serials))
    name = table.pick(table.keys)
    rows = table.some(table.filled(name), SLIPS)
    owners = table.random.choice(np.delete(np.arange(table.rows), rows), len(rows), replace=False)
    planting = table.replacing(rows, "reused", {name: table.text[name].gather(owners)})
    return replace(planting, cells=planting.cells | {(int(row), name) for row in owners})


@planter(*SPELLINGS, *RELATIONS)
def typo(table: Table) -> Planting:
    def mistype(text: str) -> str:
        at = table.pick([found.start() for found in re.finditer("(?<=[A-Za-z])[A-Za-z]", text)])
        key = KEYBOARD.index(text[at].lower())
        beside = table.pick((KEYBOARD[max(key - 1, 0) : key] + KEYBOARD[key + 1 : key + 2]).strip())
        before, letter, after = text[:at], text[at], text[at + 1 :]
        return table.pick(
            [
                before + after,
                before + letter * 2 + after,
                before + (beside.upper() if letter.isupper() else beside) + after,
                before + after[:1] + letter + after[1:],
            ]
        )

    name, common = table.common("[A-Za-z]{4}")
    return table.rewriting(name, table.some(common, SLIPS), "one keystroke", mistype)


@planter(*SPELLINGS)
def punctuation(table: Table) -> Planting:
    def repunctuate(text: str) -> str:
        variants = {re.sub(r"(?<=\w)[ _./-]+(?=\w)", mark, text) for mark in (" ", "-", "_", "")}
        variants |= {re.sub("[.,']", "", text), text.replace("&", "and"), text + "."}
        return table.pick(sorted(variants - {text}))

    name, common = table.common("[A-Za-z]{3}")
    return table.rewriting(name, table.some(common, SLIPS + HABITS[:2]), "marks", repunctuate)


@planter("mixed-formats")
def mixed_format(table: Table) -> Planting:
    """Codes of one shape, some of which are typed in another way."""
    shapes = {
        name: table.text[name].drop_nulls().str.replace_all(r"\d", "9").str.replace_all(r"\pL", "a")
        for name in table.words
        if name not in table.dates and table.distinct[name] > 20
    }
    names = [n for n, shape in shapes.items() if shape.n_unique() == 1 and "99" in shape[0]]
    if not names:
        form = table.pick(["({}) {}-{}", "{}-{}-{}", "INV-{}/{}"])
        digits = table.random.integers([200, 200, 1000], [999, 999, 9999], (table.rows, 3))
        table, names = table.adding(reference=(form.format(*row) for row in digits)), ["reference"]
    edits = {
        "only the digits": lambda text: re.sub(r"\D", "", text),
        "other separators": lambda text: ".".join(re.findall(r"\d+|[^\W\d]+", text)),
        "cut short": lambda text: text[:-2],
        "a remark": lambda text: f"{text} (old)",
    }
    name, how = table.pick(names), table.pick(list(edits))
    return table.rewriting(name, table.some(table.filled(name), SLIPS + HABITS), how, edits[how])


@planter("mixed-formats", "mixed-types", "uncertain-reading")
def mixed_dates(table: Table) -> Planting:
    if not table.dates:
        table = table.adding(recorded_on=map(str, days(table)))
    name = table.pick(table.dates)
    form = table.pick(["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"])
    rows = table.pick([last_batch(table, name), table.some(table.filled(name), SLIPS)])
    return table.rewriting(name, rows, form, lambda text: date.fromisoformat(text).strftime(form))


@planter(*DAMAGE)
def mojibake(table: Table) -> Planting:
    names = [n for n in table.words if table.text[n].str.contains(r"[^\x00-\x7f]").sum() >= 3]
    if not names:
        table, names = table.adding(home_city=drawn(table, CITIES.split(", "))), ["home_city"]
    edits = {
        "read as Windows-1252": lambda text: text.encode().decode("cp1252", "replace"),
        "read as Mac Roman": lambda text: text.encode().decode("mac_roman"),
        "read as UTF-8": lambda text: text.encode("cp1252", "replace").decode(errors="replace"),
        "escaped": lambda text: text.encode().decode("ascii", "backslashreplace"),
    }
    name, how = table.pick(names), table.pick(list(edits))
    rows = table.pick([last_batch(table, name), np.flatnonzero(table.filled(name))])
    return table.rewriting(name, rows, how, edits[how])


@planter(*DAMAGE, "mixed-formats")
def lost_zeros(table: Table) -> Planting:
    """Codes of a fixed width were read as numbers, in the whole file or in a part of it."""
    name, width = table.pick([("zip_code", 5), ("account_no", 8), ("store_code", 4)])
    codes = table.random.integers(10 ** (width - 2), 10**width, table.rows // 2)
    table = table.adding(**{name: drawn(table, [f"{code:0{width}}" for code in codes])})
    rows, how = table.pick([(last_batch(table, name), "a part"), (np.arange(table.rows), "all")])
    return table.rewriting(name, rows, how, lambda text: text.lstrip("0"))


@planter(*DAMAGE)
def spreadsheet_id(table: Table) -> Planting:
    """A spreadsheet opened the file, and took ids for numbers or for dates."""
    serials = table.random.integers(10**12, 10**13, table.rows)
    if table.pick([True, False]):
        table = table.adding(barcode=map(str, serials))
        rows = last_batch(table, "barcode")
        return table.rewriting("barcode", rows, "exponent", lambda text: f"{int(text):.5E}")

    def as_date(text: str) -> str:
        month, day = map(int, text.split("-"))
        return f"{day}-{date(2000, month, 1):%b}" if month <= 12 and day <= 28 else text

    table = table.adding(shelf=(f"{1 + n % 60}-{1 + n // 60 % 80}" for n in serials))
    return table.rewriting("shelf", np.arange(table.rows), "date", as_date)


@planter("mixed-types", "mixed-units", "mixed-formats")
def stray_unit(table: Table) -> Planting:
    """Some people type the unit after the number."""
    name, (unit, *_) = table.pick(table.positive), table.pick(UNITS)
    rows, space = table.some(table.filled(name), SLIPS + HABITS), table.pick([" ", ""])
    return table.rewriting(name, rows, unit, lambda text: text + space + unit)


@planter("mixed-units", "mixed-formats")
def other_unit(table: Table) -> Planting:
    """Every cell has its unit, and some have another one."""
    name, (unit, other, factor) = table.pick(table.positive), table.pick(UNITS)
    rows = table.some(table.filled(name), SLIPS + HABITS)
    cells = [f"{text} {other}" for text in table.written(name, table.numbers[name][rows] * factor)]
    labelled = Table(table.text.drop(name)).adding(measured=table.text[name] + f" {unit}")
    return labelled.replacing(rows, f"{other} among {unit}", {"measured": cells})


@planter("total-rows")
def total_rows(table: Table) -> Planting:
    """A report's grand total, or a subtotal under each group. Some have no telling label."""
    if not (summed := table.positive):
        raise Unsuited
    groups = [n for n in table.words if 2 <= table.distinct[n] <= table.rows / 10]
    group = table.pick([None, table.pick(groups or [None])])
    base = table.text.sort(group, maintain_order=True) if group else table.text
    label = table.pick(["Total", "TOTAL", "All", "Overall", "Combined", "Gesamt", None])
    labelled = next((name for name in table.words if name != group), None)
    parts, inserted = [], set()
    for part in base.partition_by(group, maintain_order=True) if group else [base]:
        row = {n: table.written(n, [part[n].cast(pl.Float64).sum()])[0] for n in summed}
        row |= {group: part[group][0]} if group else {}
        row |= {labelled: label} if labelled else {}
        parts += [part, pl.DataFrame([row], schema=base.schema)]
        inserted.add(sum(map(len, parts)) - 1)
    cells = {(row, name) for row in inserted for name in base.columns}
    return Planting(base, pl.concat(parts), cells, f"{label} by {group}", inserted)
