"""What a column's name and unit say that it holds, by general knowledge of the words.

A name is read by its head noun: `store_temperature` is a temperature, `age_group` is a label and
`price_per_kg` is an amount. A name that is not understood says nothing.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import inf

from tabwitness.dataset.screening.view import Column
from tabwitness.stats.distribution import Distribution

Span = tuple[float, float]
Scale = tuple[Span, Span]
# A few typing slips must not hide what kind of quantity a column holds.
_SLIPS = 0.01


class Kind(Enum):
    UNKNOWN = auto()
    LABEL = auto()  # any number can name a store or a route
    AMOUNT = auto()  # any number can be a price, a payoff, a change or a chosen limit
    MEASUREMENT = auto()


@dataclass(frozen=True)
class Meaning:
    """Each of `scales` pairs a span of usual values with all that is possible beside them.

    The column's values choose the scale, so a kiln is not held to the limits of the weather.
    `everyday` scales are those of people and weather. They hold only if the name is about nothing
    else: a yew can be 999 years old, and a freezer can be at -99.
    """

    kind: Kind
    noun: str = ""
    scales: tuple[Scale, ...] = ()
    everyday: tuple[Scale, ...] = ()
    seldom_nil: bool = False  # as a price is, unlike a tip or a refund

    @property
    def is_free(self) -> bool:
        """Whether any number at all could be real in it."""
        return self.kind in (Kind.LABEL, Kind.AMOUNT)

    @property
    def is_coordinate(self) -> bool:
        return self.noun in ("a latitude", "a longitude")

    @property
    def never_nil(self) -> bool:
        return any(usual[0] > 0 for usual, _ in self.scales)

    def beside(self, values: Distribution) -> "Meaning":
        """With only the scales that the values fit. If they fit none, the name misled."""
        if self.kind is Kind.LABEL and values.whole_share < 0.5:  # readings from `station_3`
            return Meaning(Kind.UNKNOWN)
        low, high = values.quantile(_SLIPS), values.quantile(1 - _SLIPS)
        scales = tuple(scale for scale in self.scales if scale[0][0] <= low and high <= scale[0][1])
        return replace(self, scales=scales) if scales or not self.scales else Meaning(Kind.UNKNOWN)

    def rules_out(self, value: float) -> bool:
        return any(not low <= value <= high for _, (low, high) in self.scales)


def _measured(
    noun: str, words: str, *scales: Scale, everyday: tuple[Scale, ...] = ()
) -> dict[str, Meaning]:
    return dict.fromkeys(words.split(), Meaning(Kind.MEASUREMENT, noun, scales, everyday))


_NEVER_NEGATIVE = ((0, inf), (0, inf))
# Weights in a graph and heights of a tide start near zero, and can cross it.
_SIZE = ((2, inf), (0, inf))
# An instrument reads a little under zero by noise, and -1 can stand for a trace of rain.
_READING = ((-5, inf), (-50, inf))
# In °C or °F: anything above absolute zero; and air, water and bodies.
_TEMPERATURE, _WEATHER = ((-460, inf), (-460, inf)), (((-60, 130), (-95, 500)),)
_LIFETIME = (((0, 120), (0, 150)),)
# People in metres, inches and centimetres.
_STATURE = (((1.2, 2.2), (0, 2.8)), ((48, 85), (0, 110)), ((120, 215), (0, 280)))

_QUANTITIES = {
    **_measured("an age", "age edad idade alter leeftijd", _NEVER_NEGATIVE, everyday=_LIFETIME),
    **_measured("a temperature", "temperature temp dewpoint", _TEMPERATURE, everyday=_WEATHER),
    **_measured("a humidity", "humidity rh", ((0, 105), (0, 200))),
    **_measured("a latitude", "latitude lat", ((-90, 90), (-90, 90))),
    **_measured("a longitude", "longitude lon lng", ((-180, 360), (-360, 360))),
    **_measured("a longitude", "long"),  # which may be a length, so it has no limits
    **_measured("a pH", "ph", ((0, 14), (-4, 18))),
    **_measured("a height", "stature", _SIZE, everyday=_STATURE),
    **_measured("a size", "height weight mass length width diameter girth thickness", _SIZE),
    **_measured("a distance", "distance mileage", _READING),
    **_measured("an area", "area", _READING),
    **_measured("a body mass index", "bmi", ((8, 80), (0, 260))),
    **_measured("a pulse", "pulse heartrate", ((20, 250), (0, 600))),
    **_measured("a blood pressure", "systolic diastolic sbp dbp bp", ((20, 280), (0, 400))),
    **_measured("a pressure", "pressure", ((800, 1100), (0, 2000)), ((2, inf), (-50, inf))),
    **_measured("a blood level", "cholesterol haemoglobin hemoglobin", _SIZE),
    **_measured("a concentration", "concentration pm ozone salinity turbidity", _READING),
    **_measured("a rainfall", "rain rainfall precipitation precip prcp snowfall", _READING),
    **_measured("a wind speed", "windspeed gust", ((0, 150), (-50, 500))),
    **_measured("an elevation", "elevation elev altitude", ((-430, 9000), (-900, inf))),
    **_measured("a year", "year", ((1500, 2200), (0, 9000))),
    **_measured("a family's size", "children kids siblings pregnancies", ((0, 12), (0, 70))),
    **_measured("a count", "rooms bedrooms bathrooms population employees", _NEVER_NEGATIVE),
    **_measured("a measurement", "speed depth voltage flow duration reading"),
}
# These say what a column holds when the word before them does not.
_UNITS = {
    **_measured(
        "a temperature",
        "celsius fahrenheit degc degf temperatur temperatura",
        _TEMPERATURE,
        everyday=_WEATHER,
    ),
    **_measured("a size", "kg lb lbs cm", _SIZE),
    **_measured("a concentration", "ppm ppb", _READING),
    **_measured("a pulse", "bpm", ((20, 250), (0, 600))),
    **_measured("a measurement", "mm km hpa kpa mmhg mph kph"),
}
_LABEL_WORDS = """
    id code key no nr num number label class category cat group type kind status state tier band
    bracket rank segment cluster version channel source reason department dept division unit
    team store shop branch outlet site station office warehouse depot plant region zone district
    ward county country zip zipcode postcode route line bus platform gate room floor seat
    lane aisle shelf bin port sku item product plan account vendor supplier customer agent
    cashier register till terminal operator jersey shirt bib extension filiale abteilung tienda
"""
_AMOUNT_WORDS = """
    price cost fee fare charge surcharge toll tariff rent premium deposit tuition donation tip tax
    amount amt total subtotal sum spend spending spent sale revenue turnover income salary
    wage pay payment paid payout payoff bill invoice basket purchase order balance budget bid
    profit loss gain pnl margin return roi yield net gross stake bet odds winning prize reward
    bonus penalty fine refund rebate discount credit debit adjustment commission cash money txn
    transaction mrr arr ltv aov gmv usd eur gbp inr jpy chf cad aud dollar euro cent quantity qty
    stock point score preis betrag umsatz precio importe prix montant
"""
# With one of these anywhere in the name, the quantity's own limits do not hold.
_UNBOUND_WORDS = """
    change diff difference delta offset anomaly residual error bias gap lag shift growth centered
    centred scaled index limit quota threshold cutoff setpoint timeout
"""
# The last of a row of bands or periods is left open with 999 or 9999, which is meant.
_BOUND_WORDS = "max maximum min minimum upper lower to from until end expiry expiration"
_BANDED = ("an age", "a year", "a size", "a family's size", "a count")
_QUALIFIERS = "avg average mean median max min raw out outside inside c f k m g s years yrs pct"
_EVERYDAY_WORDS = """
    person patient customer client user member respondent resp participant subject employee student
    applicant driver passenger victim head mother father parent child spouse partner maternal
    paternal air ambient outdoor indoor room water sea soil surface body daily hourly current
    of the in
"""

_LABELS, _AMOUNTS, _UNBOUND, _BOUNDS, _SKIPPED = (
    frozenset(words.split())
    for words in (_LABEL_WORDS, _AMOUNT_WORDS, _UNBOUND_WORDS, _BOUND_WORDS, _QUALIFIERS)
)
_EVERYDAY = _SKIPPED | frozenset(_EVERYDAY_WORDS.split())
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COMPOUND = re.compile(r"\b(heart(?= rate\b)|wind(?= speed\b)|dew(?= point\b)|p(?= h\b)) ")
# A bare height may be an image's or a tide's.
_BODY_HEIGHT = re.compile(r"\bheight(?: in)? (?:cm|m|in|inches)$")
_SELDOM_NIL = re.compile(r"\b(?:price|budget|salary|rent|runtime)(?: usd| eur| gbp| inr)?$")
_COUNT_OF = re.compile(r"^(?:number|num|no|nr) of ")
_AFTER_THE_HEAD = re.compile(r" (?:per|of|at|in|by|for|on) .*")
_CURRENCY_SIGN = re.compile(r"[$€£¥₹](?![A-Za-z]{2})")


def terms_of(name: str) -> list[str]:
    """A name's words as the vocabularies above spell them: no digits, and compounds joined.

    >>> terms_of("avgHeartRate_2 (BPM)")
    ['avg', 'heartrate', 'bpm']
    """
    return _COMPOUND.sub(r"\1", " ".join(_WORD.findall(name)).lower()).split()


def meaning_of(column: Column) -> Meaning:
    unit = column.declared.unit or ""
    if _CURRENCY_SIGN.search(unit + "".join(column.survey.tally.numbers.symbols)):
        meaning = Meaning(Kind.AMOUNT)
    else:
        meaning = read_name(f"{column.name} {unit}")
    return replace(meaning, seldom_nil=bool(_SELDOM_NIL.search(" ".join(terms_of(column.name)))))


def are_infants(column: Column, value: float) -> bool:
    """Ages under one year are real, though some factor always maps them onto the adults."""
    return 0 < value < 1 < column.body.median and meaning_of(column).noun == "an age"


def read_name(name: str) -> Meaning:
    """
    >>> [read_name(name).kind.name for name in ("store_temp", "age_group", "price_per_kg", "x")]
    ['MEASUREMENT', 'LABEL', 'AMOUNT', 'UNKNOWN']
    """
    words = terms_of(name.replace("°", " deg").replace("degC", "degc").replace("degF", "degf"))
    if _CURRENCY_SIGN.search(name) or _UNBOUND.intersection(words):
        return Meaning(Kind.AMOUNT)
    text = _BODY_HEIGHT.sub("stature", _COUNT_OF.sub("", " ".join(words)))
    phrase = _AFTER_THE_HEAD.sub("", text).split()
    nouns = [word for word in phrase if word not in _SKIPPED and word not in _UNITS]
    meaning = _QUANTITIES.get(nouns[-1]) if nouns else None
    if meaning is None:
        for word in reversed(words):
            spellings = {word, word.removesuffix("s")}
            if spellings & (_AMOUNTS | _LABELS):
                return Meaning(Kind.AMOUNT if spellings & _AMOUNTS else Kind.LABEL)
        meaning = next((_UNITS[word] for word in phrase if word in _UNITS), Meaning(Kind.UNKNOWN))
    if meaning.noun in _BANDED and _BOUNDS.intersection(words):
        return Meaning(Kind.AMOUNT)
    # An age "in days" or a length "per year" is on another scale than the noun's own.
    if {"per", "days", "weeks", "months", "hours"}.intersection(words):
        return Meaning(meaning.kind, meaning.noun)
    said = {word for word in text.partition(" at ")[0].split() if len(word) > 1}
    about = said - _EVERYDAY - {*_QUANTITIES, *_UNITS}
    return meaning if about else replace(meaning, scales=meaning.scales + meaning.everyday)
