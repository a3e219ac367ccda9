"""Destinations such as s3a://bucket/clean.parquet, which only Spark can write."""

import os
import re

from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.options import PathLike
from tabwitness.passports.addresses import is_address, split_password, was_address

# Spark would read these as a pattern, and `?` also starts a signature.
_SPECIAL = re.compile(r"[*?\[\]{}\\]")


class Address(str):
    """A folder there, with what our code asks of a `Path`, which would mangle it."""

    @property
    def name(self) -> str:
        return self.rpartition("/")[2]

    @property
    def parent(self) -> "Address":
        return Address(self.rpartition("/")[0])

    def __truediv__(self, name: str) -> "Address":
        return Address(f"{self}/{name}")

    def is_dir(self) -> bool:
        return True


def address_of(out: PathLike | None, source: TableSource, ending: str = "") -> Address | None:
    """None for a path. Raises InputError unless Spark can look there and finds no file."""
    if out is None or not was_address(out):
        return None
    if source.spark is None:
        raise InputError("--out cannot be a URL. Pass a local file, or write with --spark.")
    from tabwitness.scan.spark.writer import holds_files

    address = Address(os.fspath(out).rstrip("/"))
    if _SPECIAL.search(address) or (is_address(address) and split_password(address)[1]):
        raise InputError(
            "--out has a password, a query string or a wildcard. Pass a plain address, and put "
            "credentials in Spark's own settings."
        )
    if not address.lower().endswith(ending):
        raise InputError(f"Spark writes Parquet, so {address} must end with {ending}.")
    if holds_files(source.spark, address):
        raise InputError(
            f"{address} already holds files, and remote files are never replaced. Remove them, or "
            "choose another address."
        )
    return address
