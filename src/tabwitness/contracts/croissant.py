"""A passport in MLCommons' Croissant 1.0 format, which dataset hubs read."""

import re
from typing import Any

from tabwitness.passports.model import Field, Resource, texts_of

_TERMS = (
    "citeAs", "column", "extract", "field", "fileObject", "fileProperty", "fileSet", "format",
    "includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet",
    "references", "regex", "repeated", "replace", "separator", "source", "subField", "transform",
)  # fmt: skip
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
} | {term: f"cr:{term}" for term in _TERMS}
_TYPES = {
    "integer": "sc:Integer", "number": "sc:Float", "boolean": "sc:Boolean", "date": "sc:Date",
    "datetime": "sc:Date",
}  # fmt: skip
_FORMATS = {
    "csv": "text/csv",
    "parquet": "application/x-parquet",
    "jsonl": "application/jsonlines",
}


def to_croissant(table: Resource, location: str) -> dict[str, Any]:
    """Croissant has no place for units, so descriptions carry them. `location` is the table's."""
    separator = (table.dialect or {}).get("delimiter", ",")
    media = "text/tab-separated-values" if separator == "\t" else _FORMATS[table.format or "csv"]
    about = [
        table.row and f"One row is: {table.row}.",
        table.population and f"It covers: {table.population}.",
    ]
    steps = [
        f"tabwitness {step.version} {step.command}, from "
        f"{step.inputs[0].hash or 'a table in memory'}"
        for step in table.lineage or []
        if step.inputs
    ]
    ids = _ids(table.table_schema.fields)
    records = {
        "@type": "cr:RecordSet",
        "@id": "rows",
        "name": "rows",
        "key": [{"@id": ids[name]} for name in table.key if name in ids],
        "field": [_field(field, ids[field.name]) for field in table.table_schema.fields],
    }
    file = {
        "@type": "cr:FileObject",
        "@id": "table",
        "name": "table",
        "contentUrl": location,
        "contentSize": f"{table.bytes} B",
        "encodingFormat": media,
        "sha256": (table.hash or "").removeprefix("sha256:"),
    }
    return _filled(
        {
            "@context": _CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": "http://mlcommons.org/croissant/1.0",
            "name": table.name,
            "description": " ".join(part for part in about if part) or f"The table {table.name}.",
            "license": [
                licence.get("path") or licence.get("name") for licence in table.licenses or []
            ],
            "isBasedOn": [source.path or source.title for source in table.sources or []],
            "rai:dataPreprocessingProtocol": steps,
            "distribution": [file],
            "recordSet": [_filled(records)],
        }
    )


def _filled(node: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in node.items() if value}


def _ids(fields: list[Field]) -> dict[str, str]:
    """An id may hold no spaces or brackets, so an awkward name is told apart by its position."""
    ids = {}
    for place, field in enumerate(fields, 1):
        simple = re.sub(r"[^A-Za-z0-9_-]", "_", field.name)
        ids[field.name] = f"rows/{simple}" if simple == field.name else f"rows/{simple}.{place}"
    return ids


def _field(field: Field, identity: str) -> dict[str, Any]:
    codes = [text for text in texts_of(field.missing_values) if text]
    about = [
        field.meaning,
        field.unit and f"Unit: {field.unit}.",
        codes and f"Missing values are written {', '.join(codes)}.",
    ]
    return _filled(
        {
            "@type": "cr:Field",
            "@id": identity,
            "name": field.name,
            "description": " ".join(str(part) for part in about if part),
            "dataType": _TYPES.get(field.type or "", "sc:Text"),
            "source": {"fileObject": {"@id": "table"}, "extract": {"column": field.name}},
        }
    )
