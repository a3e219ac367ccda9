"""What the models of a passport have in common."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


def _require_text(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):  # JSON and a command line can both spell these
        raise ValueError("it is not valid Unicode")
    return text


Cell = Annotated[str, AfterValidator(_require_text)]  # text that is looked for in a table


class Part(BaseModel):
    model_config = ConfigDict(
        defer_build=True,  # a run uses few of the models, and all of them take 30 ms to build
        frozen=True,
        extra="allow",
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
    )
