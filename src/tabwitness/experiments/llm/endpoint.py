"""The product's only network call: one prompt to the server that the user named."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from tabwitness.errors import InputError
from tabwitness.experiments.llm.cache import digest
from tabwitness.experiments.llm.parsing import Reply
from tabwitness.phrasing import quoted

# The client waits and tries again after a dropped connection, a rate limit or a server error.
RETRIES = 2
_CONNECT_SECONDS = 5.0
# These can be about one prompt: too long, or stopped by a filter.
_ABOUT_THE_PROMPT = (400, 413, 422)
# How servers spell the finish_reason of a model that said all that it had to say.
_FINISHED = ("stop", "eos", "eos_token", "end", "end_turn", "stop_sequence", "complete")
_CUT_OFF = ("length", "max_tokens", "model_length")
# Some gateways put a token in the path. No ordinary part of a path is this long.
_TOKEN_LENGTH = 16
# A shorter key is a stand-in such as "1", and hiding it in replies would change their numbers.
_REAL_KEY_LENGTH = 8
# Each worker is a thread and a connection, and few servers gain from more.
_MOST_WORKERS = 64
KEY_ADVICE = "Put the key in an environment variable, and give its name with --key-env."
_ADVICE = {
    401: KEY_ADVICE,
    404: "Check --model, and --endpoint, which usually ends in /v1.",
    429: "Check your quota, or lower --workers.",
}


class RateLimited(InputError):
    """The server asks for patience."""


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

    def hide(self, text: str, shortest_key: int = 1) -> str:
        """Servers repeat what they were sent."""
        tokens = [part for part in urlsplit(self.url).path.split("/") if len(part) >= _TOKEN_LENGTH]
        for secret in [self.key] * (len(self.key) >= shortest_key) + tokens:
            text = text.replace(secret, "[hidden]")
        return text

    def hide_in_reply(self, text: str) -> str:
        return self.hide(text, _REAL_KEY_LENGTH)


def require_settings(
    model: str, temperature: float, max_tokens: int, timeout: float, workers: int
) -> None:
    for sound, rule in (
        (model.strip(), "--model cannot be empty."),
        (0 <= temperature <= 2, "--temperature must be from 0 to 2."),
        (max_tokens >= 0, "--max-tokens cannot be negative."),
        (1 <= workers <= _MOST_WORKERS, f"--workers must be from 1 to {_MOST_WORKERS}."),
        (
            0 < timeout <= 86_400,
            "--timeout must be a number of seconds above 0, and at most a day.",
        ),
    ):
        if not sound:
            raise InputError(rule)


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
        raise InputError(f"--endpoint cannot hold a user name, password or query. {KEY_ADVICE}")
    return url.rstrip("/").removesuffix("/chat/completions")


def require_safe_for_key(url: str) -> None:
    """A key may travel unencrypted only within this machine. The address is not looked up."""
    parts = urlsplit(url)
    try:
        address = ip_address(parts.hostname or "")
        is_local = address.is_loopback or address.is_unspecified
    except ValueError:
        is_local = parts.hostname == "localhost"
    if parts.scheme != "https" and not is_local:
        raise InputError(
            f"The key would travel unencrypted to {parts.hostname}, so nothing was sent. Use "
            "https://, or a tunnel to localhost, or leave out --key-env if no key is needed."
        )


def key_from(variable: str | None) -> str:
    """No message repeats the name, in case the key itself was given for it."""
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"The variable that --key-env names is not set. {KEY_ADVICE}")
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError("The key has a space or an unusual character in it. Copy it again.")
    return key


def require_client() -> None:
    try:
        import openai  # noqa: F401
    except ImportError:
        raise InputError(
            'Asking a model needs the openai package. Install tabwitness with its "llm" extra, '
            "or run: pip install openai"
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

    limit_name = "max_tokens"  # which every server knows, but reasoning models may refuse

    def ask(prompt: str) -> Reply:
        nonlocal limit_name
        limit = {limit_name: endpoint.max_tokens} if endpoint.max_tokens else {}
        failure = InputError
        try:
            completion = client.chat.completions.create(
                model=endpoint.model,
                messages=[{"role": "user", "content": prompt}],
                temperature=endpoint.temperature,
                stream=False,
                extra_body=limit,
            )
            reply = _reply_of(completion.choices[0])
            return reply._replace(text=endpoint.hide_in_reply(reply.text))
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else None
            words = " ".join(endpoint.hide(str(said or error.body or "")).split())
            if error.status_code in _ABOUT_THE_PROMPT:
                if "max_tokens" in limit and "max_completion_tokens" in words:
                    limit_name = "max_completion_tokens"
                    return ask(prompt)
                return Reply(words, "refused")
            if error.status_code == 403:  # about the key, or a gateway's filter on this prompt
                return Reply("error 403", "forbidden")
            if error.status_code == 429 and error.code != "insufficient_quota":
                failure = RateLimited
            problem = _refusal(error.status_code, words)
        except openai.APITimeoutError:
            problem = "did not answer in time. Check the server, or raise --timeout."
        except openai.APIConnectionError:
            problem = "cannot be reached. Check --endpoint, and that the server is running."
        except (openai.APIError, ValueError, LookupError, AttributeError, TypeError):
            problem = f"did not answer with a chat completion. {_ADVICE[404]}"
        # Raised out here so that the client's error, with the request in it, is not attached.
        raise failure(f"{endpoint.origin} {problem}")

    with client:
        yield ask


def _reply_of(choice: Any) -> Reply:
    content = choice.message.content if choice.message else None
    if isinstance(content, list):  # typed parts, of which the others hold the reasoning
        texts = (part["text"] for part in content if part.get("type") in ("text", "output_text"))
        content = "".join(texts)
    text = (content or "").strip()
    # A server that has no finish_reason at all is believed. A null one means "not finished".
    reason = choice.finish_reason if "finish_reason" in choice.model_fields_set else "stop"
    reason = str(reason or "null").lower()
    if reason == "content_filter" or getattr(choice.message, "refusal", None):
        return Reply(text, "filtered")
    if reason in _CUT_OFF:
        return Reply(text, "length")
    if reason not in _FINISHED:
        return Reply(f"finish_reason is {quoted(reason)}", "unfinished")
    still_thinking = text.rfind("<think>") > text.rfind("</think>")
    return Reply(text, "length" if still_thinking or not text else "stop")


def _refusal(status: int, words: str) -> str:
    if status < 400:
        return "redirects elsewhere, which is never followed. Give the final address as --endpoint."
    # A refused key is often quoted in part, which `hide` would not recognise.
    said = f": {quoted(words, 200)}" if words and status != 401 else ""
    return f"answered with error {status}{said}. {_ADVICE.get(status, 'Check the server.')}"
