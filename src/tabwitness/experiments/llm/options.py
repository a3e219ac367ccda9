"""The options of `predict_arms`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from tabwitness.dataset.options import TableOptions
from tabwitness.options import Option, PathLike


class PredictArmsOptions(TableOptions):
    """Ask a language model to predict each row's outcome under every arm."""

    command = "predict-arms"

    endpoint: Annotated[str, Option("An OpenAI-compatible server. Cells are sent to it.", "URL")]
    model: Annotated[str, Option("The model, as that server names it.", "NAME")]
    arm: Annotated[str, Option("The column with each row's assigned arm.", "COLUMN")]
    metric: Annotated[
        str | Sequence[str],
        Option(
            "Every outcome column, to keep out of the prompts. The first is predicted.", "COLUMN"
        ),
    ]
    out: Annotated[
        PathLike, Option("Where to write the table, with a prediction column for each arm.", "PATH")
    ]
    prompt: Annotated[
        PathLike | None,
        Option("A text file with {arm} and {column} placeholders.", "PATH", required=True),
    ] = None
    template: Annotated[str | None, Option("The prompt's text, in place of a file.", flags=())] = (
        None
    )
    describe: Annotated[
        str | Sequence[str] | Mapping[Any, str],
        Option(
            "The text that replaces {arm} for this arm. By default, the arm's value.", "ARM=TEXT"
        ),
    ] = ()
    name: Annotated[str, Option("The new columns' prefix.", "PREFIX")] = "predicted"
    key_env: Annotated[
        str | None,
        Option(
            "The environment variable that holds the API key. By default, no key is sent.", "NAME"
        ),
    ] = None
    temperature: Annotated[float, Option("The model's sampling temperature.", "X")] = 0.0
    max_tokens: Annotated[
        int, Option("The maximum number of tokens in a reply, or 0 for no limit.", "N")
    ] = 200
    max_calls: Annotated[int, Option("Refuse a job that needs more calls than this.", "N")] = 10000
    workers: Annotated[int, Option("The number of concurrent calls.", "N")] = 4
    timeout: Annotated[float, Option("How long to wait for each call.", "SECONDS")] = 120.0
    dry_run: Annotated[
        bool, Option("Count the calls and show one prompt, without sending anything.")
    ] = False
    confirm: Annotated[
        Callable[[Any], bool] | None,
        Option("Sees the calls before any is made, and stops them by returning False.", flags=()),
    ] = None


class RebuildOptions(TableOptions):
    """What the lineage keeps of `predict-arms`: enough to find saved replies, not to call again."""

    template: Annotated[str, Option("The prompt's text.")]
    arm: Annotated[str, Option("The column with each row's assigned arm.")]
    metric: Annotated[Sequence[str], Option("Every outcome.")]
    describe: Annotated[Mapping[str, str], Option("What {arm} says for each arm.")]
    name: Annotated[str, Option("The new columns' prefix.")]
    asked: Annotated[Mapping[str, str | float], Option("The server, the model and its settings.")]
