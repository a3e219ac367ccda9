"""Names that mark a column of digits as codes, and not as amounts."""

from tabwitness.dataset.sentinels.meanings import terms_of

# Codes of one fixed width, which may begin with 0.
_PADDED = {
    "zip", "zipcode", "zipcd", "zcta", "postal", "postcode", "postalcode", "plz", "postleitzahl",
    "cep", "fips", "fipscode", "geoid", "insee", "ssn", "routing", "upc", "ean", "gtin", "cusip",
    "cpf", "cnpj",
}  # fmt: skip
_PHONES = {"phone", "telephone", "tel", "mobile", "fax", "msisdn", "telefon", "telefono"}
_IDS = {
    "id", "code", "key", "no", "nr", "number", "account", "acct", "card", "barcode", "isbn", "imei",
    "sku", "serial", "tracking", "ref", "reference", "iban",
}  # fmt: skip
# With one of these, as in "zip population", the column measures something about the code.
_MEASURES = {
    "count", "total", "sum", "mean", "avg", "median", "population", "pop", "income", "area", "of",
    "rate", "price", "cost", "amount", "sales", "revenue", "per", "size", "value", "balance",
}  # fmt: skip


def _names(name: str, words: set[str]) -> bool:
    own = set(terms_of(name))
    return bool(own & words) and not own & _MEASURES


def names_padded_code(name: str) -> bool:
    return _names(name, _PADDED)


def names_fixed_width(name: str) -> bool:
    return _names(name, _PADDED | _PHONES)


def names_id(name: str) -> bool:
    return _names(name, _PADDED | _PHONES | _IDS)
