"""Which columns hold clusters."""

from tabwitness.provenance.model import Resource


def cluster_columns(passport: Resource) -> list[str]:
    """The columns that the lineage shows `cluster` to have added."""
    steps = passport.lineage or []
    return [str(step.options.get("name")) for step in steps if step.command == "cluster"]
