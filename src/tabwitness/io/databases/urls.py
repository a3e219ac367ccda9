"""A server's URL, taken apart here so that no driver can echo its password in an error."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from tabwitness.errors import InputError
from tabwitness.passports.addresses import split_password, without_password


@dataclass(frozen=True)
class Login:
    address: str  # without the password
    database: str | None
    settings: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, url: str) -> "Login":
        rest, password = split_password(url)
        try:
            parts = urlsplit(rest, allow_fragments=False)
            settings = {"user": parts.username, "port": parts.port, "host": parts.hostname}
            pairs = (pair.partition("=") for pair in parts.query.split("&"))
            settings |= {unquote(key): value for key, is_pair, value in pairs if is_pair}
            int(settings["port"] or 0)
        except ValueError:
            settings = {}
        if not settings:  # raised out here, since the ValueError quotes what it could not read
            raise InputError(
                "The database's URL cannot be read. Write it as "
                f"{url.partition('://')[0]}://USER@HOST:PORT/DATABASE."
            )
        if (socket := parts.netloc.rpartition("@")[2].partition(":")[0]).startswith("%"):
            settings["host"] = socket  # a folder, whose letter case `hostname` loses
        given = {key: unquote(str(value)) for key, value in settings.items() if value}
        given |= {"password": password} if password else {}
        return cls(without_password(url), unquote(parts.path[1:]) or None, given)

    def keywords(self, database: str) -> dict[str, Any]:
        """`database` is the driver's word for that."""
        return ({database: self.database} if self.database else {}) | self.settings
