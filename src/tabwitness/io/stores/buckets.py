"""Addresses in S3, Google Cloud Storage and Azure, and what to say when a store fails."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tabwitness.errors import InputError
from tabwitness.io.lakes.secrets import cause_of

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

_STORES = {
    "s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs",
    "az": "az", "azure": "az", "abfs": "az", "abfss": "az",
}  # fmt: skip
_CREDENTIALS = {
    "s3": "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    "gs": "GOOGLE_APPLICATION_CREDENTIALS",
    "az": "AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN",
}
# A lone ? is a wildcard.
_LOGIN_OR_QUERY = re.compile(r"^[^/]*:.*@|\?[\w.%-]+=")
_DENIED = re.compile(
    r"ACCESS_DENIED|SIGNATURE|ACCESS_KEY|token|credential|authenticat|permission|\b40[13]\b",
    re.IGNORECASE,
)
_UNREACHABLE = re.compile(r"NETWORK_CONNECTION|curl|connect|resolve|timed? ?out", re.IGNORECASE)
# A store that is up answers well within this many seconds, and someone is waiting.
_PATIENCE = 5


class DeniedError(InputError):
    """The store answered, and refused the credentials."""


def is_in_store(text: str) -> bool:
    scheme, found, _ = text.partition("://")
    return bool(found) and scheme.lower() in _STORES


@dataclass(frozen=True)
class Bucket:
    """A bucket or a container."""

    store: str
    name: str
    address: str  # up to the first key
    account: str | None = None  # Azure's, if the address has it

    @classmethod
    def of(cls, address: str) -> tuple["Bucket", str]:
        """The bucket that an address lies in, and the key or pattern within it."""
        scheme, _, rest = address.partition("://")
        store, (host, _, key) = _STORES[scheme.lower()], rest.partition("/")
        if _LOGIN_OR_QUERY.search(rest) or ("@" in host and store != "az"):
            raise InputError(
                f"The {store}:// address has a login or a query string, which could end up in a "
                f"passport or a report. Leave it out, and set {_CREDENTIALS[store]}."
            )
        name, _, account = host.partition("@")
        if not re.fullmatch(r"\w[\w.-]*", name) or {".", ".."} & set(key.split("/")):
            raise InputError(
                f"{address} is not a valid address. Write it as {store}://bucket/path."
            )
        prefix = f"{scheme.lower() if account else store}://{host}"
        return cls(store, name, prefix, account.partition(".")[0] or None), key.strip("/")

    def settings(self) -> dict[str, str]:
        """What Arrow, Polars and the table formats' libraries must agree on."""
        if self.store != "s3":
            return {}
        endpoint = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
        region = _variable("AWS_REGION", "AWS_DEFAULT_REGION")
        if endpoint is None:
            from pyarrow.fs import resolve_s3_region

            return {"aws_region": region or resolve_s3_region(self.name)}
        return {
            "aws_region": region or "us-east-1",
            "aws_endpoint_url": endpoint.rstrip("/"),
            "aws_allow_http": str(endpoint.startswith("http://")).lower(),
        }

    def connect(self) -> "FileSystem":
        from pyarrow import fs

        if self.store == "gs":
            from datetime import timedelta

            return fs.GcsFileSystem(retry_time_limit=timedelta(seconds=_PATIENCE))
        if self.store == "az":
            if not (account := self.account or _variable("AZURE_STORAGE_ACCOUNT_NAME")):
                raise InputError(
                    f"{self.address} does not include an account. Set AZURE_STORAGE_ACCOUNT_NAME."
                )
            if token := _variable("AZURE_STORAGE_SAS_TOKEN"):
                return fs.AzureFileSystem(account, sas_token=f"?{token.lstrip('?')}")
            return fs.AzureFileSystem(account, account_key=_variable("AZURE_STORAGE_ACCOUNT_KEY"))
        settings = self.settings()
        return fs.S3FileSystem(
            region=settings["aws_region"],
            endpoint_override=settings.get("aws_endpoint_url"),
            anonymous=(_variable("AWS_SKIP_SIGNATURE") or "").lower() in ("true", "1"),
            connect_timeout=_PATIENCE,
            request_timeout=_PATIENCE,
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=2),
        )

    @contextmanager
    def asking(self, address: str) -> Iterator[None]:
        """Arrow raises OSError for every failure, so only its words tell them apart."""
        from pyarrow import ArrowException

        try:
            yield
        except FileNotFoundError:
            raise missing(address) from None
        except (OSError, ArrowException) as error:
            # The message quotes the bucket and the key, which may hold any word.
            words = re.sub(r"(?<!\w)'.*?'", "", str(error))
            if "NO_SUCH_BUCKET" in words:
                raise missing(address) from None
            if _UNREACHABLE.search(words):
                hint = " and AWS_ENDPOINT_URL" if self.store == "s3" else ""
                reason = f"the store does not respond. Check the network{hint}"
            elif _DENIED.search(words):
                raise DeniedError(
                    f"{address} cannot be read: access was denied. Check "
                    f"{_CREDENTIALS[self.store]}."
                ) from None
            else:
                reason = cause_of(error)
            raise InputError(f"{address} cannot be read: {reason}.") from None


def missing(address: str) -> InputError:
    return InputError(f"{address} does not exist. Check the bucket and the path.")


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
