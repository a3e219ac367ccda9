"""Many prompts, a few at once, with each reply saved as it arrives."""

from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from tabwitness.errors import InputError
from tabwitness.experiments.predicting.parsing import Reply
from tabwitness.phrasing import quoted

# One rejected prompt may be too long. This many in a row mean that the request itself is wrong.
_REFUSALS = 3


def is_answered(reply: Reply | None) -> bool:
    """A prompt that the server rejected is tried again in the next run."""
    return reply is not None and reply.end != "refused"


def call_all(
    keys: Collection[str],
    ask: Callable[[str], Reply],
    replies: dict[str, Reply],
    workers: int,
    advance: Callable[[float], None],
) -> None:
    """Add the reply for each key to `replies`.

    Keys are hashes, so their order says nothing of the rows' order, which may follow the arm.
    After an error or Ctrl-C no call starts, and those under way are waited for.
    """
    retried = {key for key in keys if key in replies}
    waiting = deque(sorted(keys, key=lambda key: (key in retried, key)))
    running: dict[Future[Reply], str] = {}
    width, refusals = 1, 0  # one at a time, until the server has shown that it works
    with ThreadPoolExecutor(workers) as pool:
        while waiting or running:
            while waiting and len(running) < width:
                key = waiting.popleft()
                running[pool.submit(ask, key)] = key
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key = running.pop(future)
                replies[key] = reply = future.result()
                if is_answered(reply):
                    width, refusals = workers, 0
                elif key not in retried and (refusals := refusals + 1) >= _REFUSALS:
                    raise rejection(reply)
            advance(1 - (len(waiting) + len(running)) / len(keys))


def rejection(reply: Reply) -> InputError:
    return InputError(
        f"The server rejects the prompts: {quoted(reply.text, 200)}. Check --model. Some models "
        "need --temperature 1 and --max-tokens 0."
    )
