"""The time and the device in a recording's name."""

import posixpath
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

from soundalike.errors import require
from soundalike.io.exported_audio import is_clip_name
from soundalike.io.metadata import YEARS, Metadata

_YEAR = re.compile(r"(?<!\d)(?:19|20)", re.ASCII)
_TIME = re.compile(
    r"""
    (?P<year>\d{4}) (?P<date_mark>[-_. ]?) (?P<month>\d\d) (?P=date_mark) (?P<day>\d\d)
    (?P<joint>[-_. $T]{0,3} | [ _]at[ _] | [-_ ][A-Za-z]+[-_ ] (?=\d\d[-_:]\d\d[-_:]\d\d))
    (?P<hour>\d\d|(?<=\D)\d(?=[.:])) (?P<time_mark>[-_.: hH]?) (?P<minute>\d\d)
    (?: (?:(?P=time_mark)|[mM]) (?P<second>\d\d) (?P<fraction>[.,]\d{1,9}(?![\dA-Ya-z]|\.\d))? )?
    (?!\d|k?Hz)
    (?: (?:[ \u202f]|(?<=\D\d\d)[-_])? (?P<half>[AP]M|[ap]m) (?![A-Za-z\d]) )?""",
    re.ASCII | re.VERBOSE,
)
_SOUNDTRAP = re.compile(r"(\d+)\.(\d{12})(?!\d)", re.ASCII)
"""A serial number, then a time whose year has two digits."""
_HEXADECIMAL = re.compile(r"(?!\d+$)[5-7][0-9A-F]{7}")
"""Early AudioMoths give Unix time so."""

_NAMED_ZONE = re.compile(
    r"(?<![A-Za-z])(?:UTC|GMT|utc)(?:[ _]?([-+]\d\d?)(?:[:_h]?(00|30|45))?)?(?![A-Za-z\d]|[-+.]\d)"
)
_OFFSETS = (
    re.compile(r"Z(?![A-Za-z\d])()()"),
    re.compile(r"([-+]\d\d):?(\d\d)(?![A-Za-z\d]|\.\d+[-+_ ])"),
    # Set apart or shortened, an offset must not be the start of a position.
    re.compile(r"[ _]?[ _(\[]([-+]\d\d):?(\d\d)(?![A-Za-z\d]|[-+.]\d|[ _,][-+]\d)"),
    re.compile(r"(\+\d\d)(?:[-_](00|30|45))?(?![A-Za-z\d]|[-+.]\d|[ _,][-+]\d)"),
    # ISO 8601, with its colons replaced to suit a file system.
    re.compile(r"(?<=T\d\d[-_]\d\d[-_]\d\d)_?([-+]\d\d)[-_](00|30|45)(?![A-Za-z\d]|[-+._]\d|[ _,][-+]\d)"),
)
_PART_HOURS = "-09:30 -04:30 -03:30 -02:30 +03:30 +04:30 +05:30 +05:45 +06:30 +08:45 +09:30 +10:30 +11:30 +12:45 +13:45"
"""The zones of this century that are not a whole number of hours from UTC."""

_CHANNEL_MARKER = re.compile(r"_(0\+1|[-_][01][-_])_$")
"""A Song Meter's: SITE_0+1_ or SITE__1__."""

LONGEST_RANGE = timedelta(days=1)
"""A second time in a name, no later than this, is taken for the recording's end."""

_DIRECTIVES = {
    **dict.fromkeys("mdHIMS", r"\d\d"),
    **dict.fromkeys("bB", "[a-z]{3,9}"),
    "Y": r"\d{4}",
    "y": r"\d\d",
    "j": r"\d{3}",
    "f": r"\d{1,6}",
    "s": r"\d{9,10}",
    "p": "[ap]m",
    "z": r"Z|[-+]\d\d:?\d\d",
}
LONGEST_PATTERN = 200
MOST_WILDCARDS = 4


def name_metadata(file: str, pattern: str | None = None) -> Metadata:
    """What a file's name says. The time has a zone only if the name states one."""
    name = posixpath.basename(file)
    if is_clip_name(name):  # any time in it is the start of the recording that it was cut from
        return Metadata()
    if pattern:
        for text in (name, file):
            if match := pattern_expression(pattern).search(text):
                return _by_pattern(match)
    with suppress(ValueError):
        return _by_rule(posixpath.splitext(name)[0])
    return Metadata()


def _by_rule(stem: str) -> Metadata:
    if _HEXADECIMAL.fullmatch(stem):
        return Metadata(datetime.fromtimestamp(int(stem, 16), UTC))
    if match := _SOUNDTRAP.match(stem):
        time = datetime.strptime(match[2], "%y%m%d%H%M%S")
        return Metadata(time.replace(tzinfo=_zone_after(match)), match[1])
    attempts = (_TIME.match(stem, year.start()) for year in _YEAR.finditer(stem))  # a false start may overlap a time
    readings = {match: _clock_time(match) for match in attempts if match}
    times = {match: time for match, time in readings.items() if time}
    if not times:
        return Metadata()
    first, start = next(iter(times.items()))
    if not all(start <= time <= start + LONGEST_RANGE for time in times.values()):
        return Metadata()
    return Metadata(start.replace(tzinfo=_zone_after(first)), _device_before(first))


def _clock_time(match: re.Match[str]) -> datetime | None:
    """None for digits that are no time, or that may as well be a counter."""
    is_marked = match["joint"] == "T" or match["time_mark"] in (":", "h", "H") or match["half"]
    if not (match["second"] or is_marked or match.string.startswith("Z", match.end())):
        return None
    hour = int(match["hour"])
    if match["half"] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if match["half"].upper() == "PM" else 0)
    date = match["year"] + match["month"] + match["day"]
    clock = f"{hour:02d}{match['minute']}{match['second'] or '00'}{match['fraction'] or ''}"
    with suppress(ValueError):
        time = datetime.fromisoformat(f"{date}T{clock}")
        return time if time.year in YEARS else None
    return None


def _zone_after(time: re.Match[str]) -> timezone | None:
    """The offset that follows a time, or else one that is spelt out anywhere in the name."""
    following = (expression.match(time.string, time.end()) for expression in _OFFSETS)
    match = next(filter(None, following), None) or _NAMED_ZONE.search(posixpath.basename(time.string))
    if not match:
        return None
    hours = match[1] or "+00"
    minutes = match[2] or "00"
    is_whole = minutes == "00" and -12 <= int(hours) <= 14 and hours != "-00"
    if not is_whole and f"{int(hours):+03d}:{minutes}" not in _PART_HOURS:
        return None
    offset = timedelta(hours=abs(int(hours)), minutes=int(minutes))
    return timezone(-offset if hours.startswith("-") else offset)


def _device_before(time: re.Match[str]) -> str | None:
    prefix = time.string[: time.start()]
    if "/" in time.string or prefix == "S":  # Frontier Labs marks the start with S, and the end with E
        return None
    device = _CHANNEL_MARKER.sub("", prefix).strip("-_. ([")
    return f"AudioMoth {device}" if re.fullmatch("[0-9A-F]{16}", device) else device or None


def _by_pattern(match: re.Match[str]) -> Metadata:
    fields = {group[0]: text for group, text in match.groupdict().items()}
    try:
        if "s" in fields:
            time = datetime.fromtimestamp(int(fields["s"]), UTC)
        else:
            time = datetime.strptime(" ".join(fields.values()).upper(), " ".join(f"%{letter}" for letter in fields))
    except ValueError:
        return Metadata()
    if time.year not in YEARS:
        return Metadata()
    return Metadata(time.replace(tzinfo=time.tzinfo or _zone_after(match)), _device_before(match))


@cache
def pattern_expression(pattern: str) -> re.Pattern[str]:
    """What finds a time pattern in a path. Each group's name begins with the letter of its directive."""
    tokens = re.findall("%.?|.", pattern.replace("\\", "/").strip("*"), re.DOTALL)
    _check_tokens(pattern, tokens)
    pieces = []
    for at, token in enumerate(tokens):
        if token == "*":
            pieces.append(".*?")
        elif not _is_directive(token):
            pieces.append(re.escape(token[0]))
        else:
            pieces.append(_field_expression(tokens, at))
    return re.compile("".join(pieces), re.ASCII | re.IGNORECASE)


def _is_directive(token: str) -> bool:
    return token.startswith("%") and token != "%%"


def _field_expression(tokens: list[str], at: int) -> str:
    letter = tokens[at][1]
    field = _DIRECTIVES[letter]
    if not field.startswith(r"\d"):
        return f"(?P<{letter}{at}>{field})"
    # A number takes all of its digits, unless the pattern puts more right beside it.
    previous = tokens[at - 1] if at else ""
    following = tokens[at + 1] if at + 1 < len(tokens) else ""
    opening = "" if _is_directive(previous) or previous.isdigit() else r"(?<!\d)"
    closing = "" if _is_directive(following) or following.isdigit() else r"(?!\d)"
    if opening and closing and letter in "mdHI":
        field = r"\d\d?"
    return f"{opening}(?P<{letter}{at}>{field}){closing}"


def _check_tokens(pattern: str, tokens: list[str]) -> None:
    require(len(pattern) <= LONGEST_PATTERN, f"a time pattern may have at most {LONGEST_PATTERN} characters")
    subject = f"the time pattern {pattern!r}"
    require(tokens.count("*") <= MOST_WILDCARDS, f"{subject} may have at most {MOST_WILDCARDS} of *")
    letters = {token[1:] for token in tokens if _is_directive(token)}
    known = " ".join(f"%{letter}" for letter in sorted(_DIRECTIVES, key=str.lower))
    for letter in sorted(letters):
        require(letter in _DIRECTIVES, f"{subject} has %{letter}, which is none of {known}")
    if "s" in letters:
        return
    example = "as in %d.%m.%Y_%H%M"
    has_day = "j" in letters or ("d" in letters and letters & set("mbB"))
    require(letters & set("Yy") and has_day, f"{subject} needs a year, a month and a day, {example}")
    require("H" in letters or letters >= set("Ip"), f"{subject} needs an hour, %H or else %I with %p, {example}")
