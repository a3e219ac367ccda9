"""The product's only network call: one prompt to the server that the user named."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from tabwitness.errors import InputError
from tabwitness.experiments.predicting.cache import digest
from tabwitness.experiments.predicting.parsing import Reply
from tabwitness.phrasing import quoted

# The client waits and tries again after a dropped connection, a rate limit or a server error.
RETRIES = 2
_CONNECT_SECONDS = 5.0
# These can be about one prompt: too long, or stopped by a filter.
_ABOUT_THE_PROMPT = (400, 413, 422)
# Some gateways put a token in the path. No ordinary part of a path is this long.
_TOKEN_LENGTH = 16
# A shorter key is a stand-in such as "1", and hiding it in replies would change their numbers.
_REAL_KEY_LENGTH = 8
_KEY_ADVICE = "Put the key in an environment variable, and give its name with --key-env."
_ADVICE = {
    401: _KEY_ADVICE,
    403: _KEY_ADVICE,
    404: "Check --model, and --endpoint, which usually ends in /v1.",
    429: "Check your quota, or lower --workers.",
}


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    model: str
    temperature: float
    max_tokens: int  # 0 leaves it to the server
    timeout: float
    key: str = field(default="", repr=False)

    @property
    def origin(self) -> str:
        """All of the address that is ever shown or stored."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}"

    @property
    def setup(self) -> str:
        """A hash of everything but the prompt that decides a reply."""
        return digest(self.url, self.model, float(self.temperature), self.max_tokens)

    @property
    def exposes_key(self) -> bool:
        parts = urlsplit(self.url)
        local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        return bool(self.key) and parts.scheme == "http" and not local

    def hide(self, text: str, shortest_key: int = 1) -> str:
        """Servers repeat what they were sent."""
        tokens = [one for one in urlsplit(self.url).path.split("/") if len(one) >= _TOKEN_LENGTH]
        for secret in [self.key] * (len(self.key) >= shortest_key) + tokens:
            text = text.replace(secret, "[hidden]")
        return text


def checked_url(url: str) -> str:
    """No message repeats the address, which may hold a secret."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"[!-~]+", url):
        raise InputError("--endpoint must be a full address, such as http://localhost:8000/v1.")
    if "@" in url or "?" in url or "#" in url:
        raise InputError(f"--endpoint cannot hold a user name, password or query. {_KEY_ADVICE}")
    return url.rstrip("/").removesuffix("/chat/completions")


def key_from(variable: str | None) -> str:
    """No message repeats the name, in case the key itself was given for it."""
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"The variable that --key-env names is not set. {_KEY_ADVICE}")
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError("The key has a space or an unusual character in it. Copy it again.")
    return key


def require_client() -> None:
    try:
        import openai  # noqa: F401
    except ImportError:
        raise InputError(
            'predict-arms needs the openai package. Install tabwitness with its "llm" extra, or '
            "run: pip install openai"
        ) from None


@contextmanager
def connected(endpoint: Endpoint) -> Iterator[Callable[[str], Reply]]:
    """A function from a prompt to its reply. It raises InputError if the run cannot go on."""
    import openai

    def own_headers(request: Any) -> None:
        # The client adds an organisation, a project and any header that the environment lists.
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                "User-Agent": "tabwitness",
            }
        )
        if endpoint.key:
            request.headers["Authorization"] = f"Bearer {endpoint.key}"

    client = openai.OpenAI(
        base_url=endpoint.url,
        api_key="unused",  # so that the client does not look for one
        max_retries=RETRIES,
        timeout=openai.Timeout(endpoint.timeout, connect=_CONNECT_SECONDS),
        http_client=openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=False, event_hooks={"request": [own_headers]}
        ),
    )

    def ask(prompt: str) -> Reply:
        try:
            completion = client.chat.completions.create(
                model=endpoint.model,
                messages=[{"role": "user", "content": prompt}],
                temperature=endpoint.temperature,
                max_tokens=endpoint.max_tokens or openai.omit,
                stream=False,
            )
            choice = completion.choices[0]
            text = endpoint.hide(choice.message.content or "", _REAL_KEY_LENGTH)
            ends = {"length": "length", "content_filter": "filtered"}
            return Reply(text.strip(), ends.get(choice.finish_reason, "stop"))
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else None
            words = " ".join(endpoint.hide(str(said or error.body or "")).split())
            if error.status_code in _ABOUT_THE_PROMPT:
                return Reply(words, "refused")
            problem = _refusal(error.status_code, words)
        except openai.APITimeoutError:
            problem = "did not answer in time. Check the server, or raise --timeout."
        except openai.APIConnectionError:
            problem = "cannot be reached. Check --endpoint, and that the server is running."
        except (openai.APIError, ValueError, LookupError, AttributeError, TypeError):
            problem = f"did not answer with a chat completion. {_ADVICE[404]}"
        # Raised out here so that the client's error, with the request in it, is not attached.
        raise InputError(f"{endpoint.origin} {problem}")

    with client:
        yield ask


def _refusal(status: int, words: str) -> str:
    if status < 400:
        return "redirects elsewhere, which is never followed. Give the final address as --endpoint."
    # A refused key is often quoted in part, which `hide` would not recognise.
    said = f": {quoted(words, 200)}" if words and status not in (401, 403) else ""
    return f"answered with error {status}{said}. {_ADVICE.get(status, 'Check the server.')}"
