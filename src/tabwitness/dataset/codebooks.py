"""What a Stata, SPSS or SAS file declares about its columns counts as declared in the passport."""

from tabwitness.io.source import Source
from tabwitness.passports.model import Field, LabelledValue, Resource, texts_of


def with_codebooks(table: Resource, source: Source) -> Resource:
    """The file's codes join those that a person declared, and its value labels replace old ones."""
    if not source.codebooks:
        return table
    known = table.fields_by_name()
    fields = {field.name: field for field in table.table_schema.fields}
    for at, (codes, labels) in source.codebooks.items():
        field = known.get(source.names[at]) or Field(name=source.names[at])
        listed = [old for old in field.missing_values or [""] if texts_of([old])[0] not in codes]
        listed += [
            LabelledValue(value=code, label=labels[code]) if code in labels else code
            for code in codes
        ]
        inferred = [code for code in field.inferred_missing_values or [] if code not in codes]
        labelled = [LabelledValue(value=value, label=label) for value, label in labels.items()]
        update = {
            "missing_values": listed if codes else field.missing_values,
            "inferred_missing_values": inferred or None,
            "value_labels": labelled or field.value_labels,
        }
        fields[field.name] = field.model_copy(update=update)
    schema = table.table_schema.model_copy(update={"fields": list(fields.values())})
    return table.model_copy(update={"table_schema": schema})
