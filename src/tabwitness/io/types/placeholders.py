"""Words and marks that people write where they have no value."""

BOOLEANS = ("true", "false")
# In a number or date column these are ordinary missing values, like a blank.
NULL_WORDS = ("na", "nan", "null", "nat", "<na>")
# No one means these as a category.
CERTAIN_WORDS = (
    *NULL_WORDS, "n/a", "#n/a", "n.a.", "n.a", "(null)", "<null>", "\\n", "#null!", "#value!",
    "#div/0!", "#ref!", "#num!", "#name?", "undefined", "(blank)", "(missing)", "<missing>",
)  # fmt: skip
# These nearly always mean that the value is not known, but can be a category on purpose.
PROBABLE_WORDS = (
    "missing", "unknown", "unk", "not known", "not available", "unavailable", "no data", "nodata",
    "not recorded", "not reported", "not stated", "not specified", "unspecified", "not provided",
    "no answer", "refused", "tbd", "blank", "unknown/invalid",
)  # fmt: skip
# Among numbers these always mean missing. Among words they are answers: "none" is not "unknown".
NUMBER_ONLY_WORDS = ("none", "nil", "empty", "error", "err", "not applicable", "0000-00-00")

_WORDS = "|".join(
    "".join("\\" + char if char in "\\.()?" else char for char in word)
    for word in CERTAIN_WORDS + PROBABLE_WORDS + NUMBER_ONLY_WORDS
)
PLACEHOLDER_SHAPE = (
    rf"(?i)^(?:{_WORDS}|0000-00-00 00:00:00"
    r"|\?{1,8}|\*{1,8}|-{1,8}|\.{1,3}|#{2,12}|_{1,8}|[–—…/:])$"
)
