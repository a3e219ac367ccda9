"""Writes the predictions' passport, whose lineage runs through the part to the raw bytes."""

from pathlib import Path

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.saving.passport import content_hash, record_passport
from tabwitness.dataset.saving.tables import history_of, lineage_after, step_of
from tabwitness.passports.files import path_from, save_passport
from tabwitness.passports.lineage import TIE
from tabwitness.passports.model import Snapshot


def save_tie(predictions: Dataset, part: Dataset, truth: str) -> Path | None:
    """None if the predictions have no file, or are themselves the part."""
    source = predictions.table_source
    file, home, digest = source.file, source.passport_path, f"sha256:{predictions.sha256}"
    if file is None or home is None or predictions.sha256 == part.sha256:
        return None
    made = Snapshot(
        path=path_from(home.parent, file),
        hash=digest,
        rows=predictions.rows,
        content=content_hash(predictions),
    )
    step = step_of(inputs=[part.table_source], command=TIE, options={"truth": truth}, like=part)
    *earlier, tie = lineage_after(step, made, [part.table_source], home)
    # Where a command such as calibrate wrote the predictions, its steps stay. An old tie goes.
    own = history_of([source], home)
    own = own[:-1] if own and own[-1].command == TIE else own
    if own and own[-1].output.hash == digest:
        earlier += [step for step in own if step not in earlier]
        tie = tie.model_copy(update={"inputs": [*tie.inputs, made]})
    table = source.passport.table.model_copy(update={"lineage": [*earlier, tie]})
    save_passport(record_passport(source.passport, table, predictions, file, home, map), home)
    return home
