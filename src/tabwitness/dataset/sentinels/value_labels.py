"""What a value's label, from a Stata, SPSS or SAS file, says about its being a code."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.dataset.screening.declared import value_of
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View
from tabwitness.dataset.sentinels.non_answers import is_non_answer
from tabwitness.levels import Level
from tabwitness.phrasing import quoted


def suspect_labelled_codes(view: View) -> Iterator[Suspect]:
    """Values that are labelled as non-answers, and that nobody declared missing."""
    flagged = {(suspect.column, suspect.value) for suspect in view.suspects}
    for column in view.columns:
        for labelled in column.declared.value_labels or []:
            if labelled.label and is_non_answer(labelled.label, in_words=True):
                value = _value(labelled.value, column)
                if (column.index, value) not in flagged:
                    yield Suspect.of_value("missing-code", Level.WARNING, column.index, value)


def in_light_of_labels(suspect: Suspect, view: View) -> Suspect:
    """A value with any other label is never erased. The label could still be a non-answer in
    words that we do not know, so it is left as a question."""
    if suspect.check != "missing-code" or suspect.value is None:
        return suspect
    column = view.by_index[suspect.column]
    for labelled in column.declared.value_labels or []:
        if labelled.label and labelled.value == str(suspect.value):
            reasons = (f"Its label is {quoted(labelled.label)}.", *suspect.reasons)
            level = suspect.level
            if not suspect.declared and not is_non_answer(labelled.label, in_words=True):
                level = Level.QUESTION
            elif level is Level.QUESTION:
                level = Level.WARNING
            return replace(suspect, level=level, reasons=reasons)
    return suspect


def _value(text: str, column: Column) -> float | str:
    number = value_of(text, column)
    return text if number is None else number
