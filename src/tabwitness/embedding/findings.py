"""When an embedding should not be taken at face value."""

import math

from tabwitness.dataset.dataset import Dataset
from tabwitness.embedding.model import ForestEncoder, Model
from tabwitness.embedding.quality import Quality
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.random_projection import Distortion
from tabwitness.passports.lineage import part_of
from tabwitness.phrasing import counted, number, percent

# Squared distances that change by more than this share no longer rank a row's neighbours.
_DISTORTED = 0.5
# A smaller loss on new rows is not worth a warning, however certain.
_WORSE = 0.1
# On fewer rows the forest misses even strong links, so its failure says nothing.
_ENOUGH_ROWS = 200


def forest_notices(model: Model) -> list[Finding]:
    if not isinstance(model.encoder, ForestEncoder):
        return []
    notices, accuracy = [], model.encoder.forest.accuracies[0]
    telling = len(model.coding.columns) > 1 and model.rows >= _ENOUGH_ROWS
    # Two standard errors of a coin's share, over the real rows and as many fakes.
    if telling and accuracy <= 0.5 + 1 / math.sqrt(2 * model.rows):
        text = (
            "The forest could not distinguish the real rows from rows with shuffled columns "
            f"(accuracy {percent(accuracy)}), so patterns on the map may be noise."
        )
        notices.append(Finding("no-structure", Level.WARNING, text))
    if empty := int((model.encoder.spectrum.values == 0).sum()):
        text = (
            f"The rows differ in so few ways that {counted(empty, 'dimension')} contain only zeros."
        )
        notices.append(Finding("empty-dimensions", Level.NOTE, text))
    return notices


def distortion_notices(distortion: Distortion | None, width: int) -> list[Finding]:
    if distortion is None or max(1 - distortion.low, distortion.high - 1) <= _DISTORTED:
        return []
    text = (
        "Distances are too distorted for a nearest-neighbour search. Raise --dimensions "
        f"({number(width)} keep them exactly), or use --method forest for a map."
    )
    return [Finding("distorted", Level.WARNING, text)]


def shift_notices(held_out: Quality, new: Quality | None) -> list[Finding]:
    then, now = held_out.recovered, new.recovered if new else None
    if not then or not now or now.high >= then.low or then.value - now.value < _WORSE:
        return []
    text = (
        f"Only {percent(now.value)} of the average column is recovered for these rows, against "
        f"{percent(then.value)} for training rows. The data may have drifted. Check with "
        "tabwitness compare."
    )
    return [Finding("unlike-training", Level.WARNING, text)]


def split_notices(training: Dataset) -> list[Finding]:
    if (part := part_of(training.passport)) in (None, "train"):
        return []
    text = (
        f"The embedding was fitted on the {part} set of a split, so its coordinates do not match "
        "those of the training set. Pass the training set as --fit-on."
    )
    return [Finding("fitted-on-test", Level.WARNING, text)]
