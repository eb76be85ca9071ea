"""The table that gives each folder a site and a time zone, and recordings their local time."""

import posixpath
import re
from collections.abc import Iterable
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from soundalike.errors import SoundalikeError, require
from soundalike.io.folders import folded, subfolder_name
from soundalike.io.metadata import Metadata, name_metadata
from soundalike.io.tables import Numbers, at_line, find_columns, pick, read_table

DEPLOYMENTS_FILE = "deployments.csv"

_COLUMNS = {
    "folder": ["folder", "directory", "dir", "path", "subfolder", "deployment"],
    "site": ["site", "sitename", "siteid", "location", "station"],
    "zone": ["timezone", "tz", "zone", "utcoffset"],
    "clock": ["clock"],
    "latitude": ["latitude", "lat"],
    "longitude": ["longitude", "lon", "long", "lng"],
}


class Deployment(NamedTuple):
    """What holds for a folder and those inside it."""

    folder: str = ""
    site: str | None = None
    zone: str | None = None
    clock: str | None = None
    """The time zone that the recorder was set to, if it is not the site's."""
    latitude: float | None = None
    longitude: float | None = None


class Deployments:
    def __init__(self, rows: Iterable[Deployment] = ()) -> None:
        self._rows = {folded(row.folder): row for row in rows}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deployments) and self._rows == other._rows

    def describe(self, file: str, embedded: Metadata) -> tuple[Metadata, str | None]:
        """All that is known of a recording, with its time in the site's zone, and its site."""
        row = self._row_of(file)
        named, is_audiomoth = name_metadata(file)
        known = embedded | named | Metadata(None, None, row.latitude, row.longitude)
        time, clock = known.time, row.clock or row.zone
        if time and not time.tzinfo and (clock or (is_audiomoth and not embedded.time)):
            time = time.replace(tzinfo=time_zone(clock or "UTC"))
        return known._replace(time=time.astimezone(time_zone(row.zone)) if time and row.zone else time), row.site

    def unused(self, files: Iterable[str]) -> list[str]:
        """The folders of those rows that describe none of `files`, and so may be misspelt."""
        used = (
            {parent.as_posix() for file in files for parent in PurePosixPath(folded(file)).parents}
            if self._rows
            else ()
        )
        return [row.folder for name, row in self._rows.items() if name and name not in used]

    def _row_of(self, file: str) -> Deployment:
        folder = folded(file)
        while self._rows and folder:
            folder = posixpath.dirname(folder)
            if folder in self._rows:
                return self._rows[folder]
        return Deployment()


def read_deployments(path: Path, root: Path) -> list[Deployment]:
    """The rows of a table with the columns folder, site and timezone, and perhaps clock, latitude and longitude."""
    rows = read_table(path, lambda cells: find_columns(cells, _COLUMNS).keys() > {"folder"})
    require(rows, f"{path}: needs a header row with the columns folder, site and timezone")
    columns, number = find_columns(rows[0].cells, _COLUMNS), Numbers([])
    found: dict[str, Deployment] = {}
    for row in rows[1:]:
        cells = pick(row, columns)
        with at_line(path, row.line):
            require(not any(row.cells[len(rows[0].cells) :]), "has more cells than the header")
            require("folder" in cells, "names no folder; write . for the whole collection")
            folder = subfolder_name(cells["folder"], root)
            latitude, longitude = (number(cells[role]) if role in cells else None for role in ("latitude", "longitude"))
            require(abs(latitude or 0) <= 90 and abs(longitude or 0) <= 180, "its position is not in degrees")
            zones = cells.get("zone"), cells.get("clock")
            for zone in filter(None, zones):
                time_zone(zone)
            deployment = Deployment("" if folder == "." else folder, cells.get("site"), *zones, latitude, longitude)
            require(found.setdefault(folder, deployment) == deployment, f"{folder} is listed twice, differently")
    return list(found.values())


@cache
def time_zone(name: str) -> tzinfo:
    """A zone by its name, such as Europe/Paris, or by its offset, such as UTC+2, -03:30 or 5.5."""
    from zoneinfo import ZoneInfo, available_timezones

    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if match := re.fullmatch(
        r"(?:UTC|GMT)? ?([-+\u2212]?)([01]?[0-9])(?::?([0-5][0-9])|[.,]([0-9]{1,2}))?", name.upper()
    ):
        offset = timedelta(hours=float(f"{match[2]}.{match[4] or 0}"), minutes=int(match[3] or 0))
        return timezone(offset if match[1] in "+" else -offset)
    for known in available_timezones():
        if known.casefold() == name.casefold().replace(" ", "_"):
            return ZoneInfo(known)
    raise SoundalikeError(f"{name!r} is not a time zone; write a name such as Europe/Paris, or an offset such as UTC+2")
