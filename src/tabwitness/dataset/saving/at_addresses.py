"""Tables that Spark writes to an address. Their passports lie in the working folder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import scan_dataset
from tabwitness.dataset.saving.inheritance import inherit
from tabwitness.dataset.saving.passport import record_passport
from tabwitness.dataset.saving.tables import Output, lineage_after, step_of
from tabwitness.dataset.screening.plan import without_searches
from tabwitness.dataset.source import TableSource
from tabwitness.io.stores.table import passport_at
from tabwitness.passports.account import Account
from tabwitness.passports.files import save_passport, sha256_of_parts
from tabwitness.passports.model import Observed, Origin, Passport, Resource, Snapshot
from tabwitness.scan.spark.writer import digests_at, write_at


def save_at_addresses(
    outputs: Sequence[Output],
    *,
    inputs: Sequence[TableSource],
    like: Dataset,
    account: Callable[[], Account],
    **step: Any,
) -> list[Path]:
    """As `save_tables`, but each table is in place as soon as Spark has written it.

    Gives the passports.
    """
    made_by, source = step_of(inputs=inputs, like=like, **step), inputs[0]
    types = like.source.arrow and like.source.arrow.named(like.source.names)
    homes = []
    for output in outputs:
        address = str(output.path)
        with source.watching():
            write_at(cast(Any, output.frames), address, types)
        home = passport_at(address).absolute()
        passport, made = _described(address, home, source, like)
        told = None if output.aside else account()
        done = made_by.model_copy(update={"part": output.part, "account": told})
        update = {"hash": made.hash, "lineage": lineage_after(done, made, inputs, home)}
        passport = passport.with_table(passport.table.model_copy(update=update))
        save_passport(passport, home, source.files)
        homes.append(home)
    return homes


def _described(
    address: str, home: Path, source: TableSource, like: Dataset
) -> tuple[Passport, Snapshot]:
    """From what Spark reads back."""
    assert source.spark, "only Spark writes to an address"
    frame = source.spark.read.parquet(address)
    names, rows = frame.columns, frame.count()
    inherited = inherit(Resource(), source.passport.table, names, ".parquet", like, home.parent)
    passport = Passport.blank().with_table(inherited)
    if rows:
        written = replace(TableSource.of(frame, None), stored=passport, passport_path=home)
        rules = without_searches(like.screening.rules)
        dataset = scan_dataset(written, {}, rules=rules, brief=True)
        passport = record_passport(passport, inherited, dataset, None, home, map)
    else:
        empty = {"data": [], "observed": Observed(rows=0, columns=len(names))}
        passport = passport.with_table(inherited.model_copy(update=empty))
    return passport, Snapshot(
        hash=f"sha256:{sha256_of_parts(digests_at(source.spark, address))}",
        rows=rows,
        declarations=inherited.declarations(),
        origin=Origin(address=address),
    )
