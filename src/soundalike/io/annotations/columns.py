"""Which column of a label table holds what, and in which unit. Where that is in doubt, the table is refused."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from soundalike.errors import SoundalikeError, require
from soundalike.io.tables import Row, has_decimals, is_number, plain

_SPECIES = ["species", "commonname", "scientificname", "primarylabel", "speciescode"]
_CLASSES = ["category", "class", "classname"]
_LABEL_RANKS = (
    ["label", "eventlabel", "labels", *_SPECIES, *_CLASSES],
    ["annotation", "tag", "tags", "event", "sound", "calltype"],
    ["scenelabel", "scene", "target", "classid"],
)
"""Names of label columns. One of a later rank, which often holds notes, counts only if the earlier ones are empty."""

_USUAL = {
    "file": "file filename filepath path slicefilename beginpath beginfile infile fname audiofile audiofilename "
    "audiopath soundfile soundfiles recording audio clip",
    "label": " ".join(name for rank in _LABEL_RANKS for name in rank) + " autoid top1match",
    "group": "group srcfile fsid identifier",
    "fold": "fold",
    "split": "split subset set",
    "start": "start begintime starttime onset eventonset begin tmin mint",
    "end": "end endtime eventoffset stop stoptime tmax maxt",
    "duration": "duration length deltatime dur",
    "low": "low lowfreq lowfrequency lowf fmin minf minfreq",
    "high": "high highfreq highfrequency highf fmax maxf maxfreq",
    "present": "present presence",
    "score": "confidence score probability prob conf matchratio top1dist",
    "source": "source",
    "manual": "manualid",
    "selection": "selection",
    "file_offset": "fileoffset",
    "offset": "offset",
    "notes": "soundalike",
}
ROLES = {role: names.split() for role, names in _USUAL.items()}
"""The usual names of each column, the likeliest first."""

NAMEABLE = ("file", "label", "start", "end", "duration", "low", "high", "group", "fold", "split", "present", "score")

_SECONDS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 0.001),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
}
_HERTZ = {"hz": 1.0, "khz": 1000.0}
TIMES = ("start", "end", "duration", "file_offset", "offset")
_UNITS = dict.fromkeys(TIMES, _SECONDS) | dict.fromkeys(["low", "high"], _HERTZ)
_CLOCK_FORMAT = re.compile(r"(h+:)?mm?:ss(\.[s0]+)?", re.IGNORECASE)

VERDICTS = {"pos": True, "neg": False, "unk": None}
"""What DCASE's few-shot tables say of each class."""

_TIME_WORDS = re.compile(
    "time|start|begin|onset|offset|^t[0-9]?$|^end|end$|stop|finish|^from|^to$|^until|^sec|^minute|position"
)
_NO_TIMES = re.compile(
    "^(lat|lon|lng|elev|alt|year|month|day|week|date|temp|humid|sampler|rate|channel|bit|size|salience|take|count|unnamed)"
    "|id$|^$|rating|quality"
)
_TIME_TEXT = re.compile(r"[0-9][0-9.,:]* ?(m?s|sec)|[0-9][0-9.,:]* ?([-\u2013]|to) ?[0-9][0-9.,:]* ?s?")
_SPECIES_WORDS = re.compile("species|taxon|^spp?$|^(english|latin|vernacular)name")
_NO_LABELS = re.compile("^(view|channel|begin|end|delta|note|comment|remark|indir|folder|unnamed)|^$")


@dataclass(frozen=True)
class Column:
    position: int
    title: str
    cells: Sequence[str]

    @cached_property
    def name(self) -> str:
        return plain(_CLOCK_FORMAT.sub("", self.title))

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.filled) and all(is_number(cell) for cell in self.filled)

    @property
    def is_of_species(self) -> bool:
        return bool(_SPECIES_WORDS.search(self.name)) and not self.is_numeric

    def rank_as(self, role: str) -> int | None:
        """Where its name, less any unit, stands among the usual names of `role`."""
        for rank, name in enumerate(ROLES[role]):
            unit = self.name.removeprefix(name).removeprefix("in")
            if self.name == name or (self.name.startswith(name) and unit in _UNITS.get(role, ())):
                return rank
        return None

    def scale_as(self, role: str) -> float | None:
        """The seconds or hertz in one of its units, if its title states them."""
        if self.name in ROLES[role]:
            return None
        rank = self.rank_as(role)
        if rank is not None:
            return _UNITS[role][self.name.removeprefix(ROLES[role][rank]).removeprefix("in")]
        last_word = re.findall(r"[^\W_]*", self.title.casefold().rstrip(")] "))[-2:][0]
        is_a_count = last_word in ("sample", "samples", "frame", "frames")
        require(not is_a_count, f"{self.title!r} is in {last_word}; give seconds or hertz")
        return _UNITS[role].get(last_word)


def roles_in(titles: Sequence[str]) -> set[str]:
    """The roles that some title has a usual name of."""
    columns = [Column(0, title, ()) for title in titles if title and len(title) < 64 and not is_number(title)]
    return {role for role in ROLES if any(column.rank_as(role) is not None for column in columns)}


class Columns:
    """A table's column for each role. `named` gives the titles of some; an empty title says that there is none."""

    def __init__(self, header: Row, body: Sequence[Row], named: Mapping[str, str], *, names_only: bool) -> None:
        self._all = [_column(position, title, body) for position, title in enumerate(header.cells)]
        self.verdicts: list[Column] = []
        self.names = {column.name: column.position for column in self._all}
        self.by_role = {role: self._named(title) for role, title in named.items() if title}
        for role in ROLES:
            is_open = role not in named and role != "label"
            column = self._usual(role) if is_open else None
            if column:
                self.by_role[role] = column
        self._settle_times(named)
        self._settle_score(named)
        self.is_hits = "rank" in self.names and "distance" in self.names
        if names_only:
            self.by_role = {role: column for role, column in self.by_role.items() if role == "file"}
            return
        self._settle_labels(named)
        if "start" not in self.by_role and "start" not in named:
            self._refuse_unfamiliar_times()
        self._require_both_ends()

    def scales(self) -> dict[str, float]:
        """What turns each numeric column into seconds or hertz."""
        stated = {role: column.scale_as(role) for role, column in self.by_role.items() if role in _UNITS}
        for first, second in combinations(stated, 2):
            is_in_doubt = _UNITS[first] is _UNITS[second] and (stated[first] or 1) != (stated[second] or 1)
            if is_in_doubt and None in (stated[first], stated[second]):
                titles = _listed([self.by_role[first], self.by_role[second]])
                raise SoundalikeError(f"only one of {titles} states its unit; state it in both")
        return {role: scale or 1.0 for role, scale in stated.items()}

    @property
    def _spare(self) -> list[Column]:
        taken = {column.position for column in [*self.by_role.values(), *self.verdicts]}
        return [column for column in self._all if column.position not in taken]

    def _named(self, title: str) -> Column:
        found = [column for column in self._all if plain(column.title) == plain(title)]
        titles = ", ".join(column.title for column in self._all if column.title)
        require(found, f"has no column {title!r}, only {titles}")
        require(len(found) == 1, f"has two columns called {title!r}")
        return found[0]

    def _usual(self, role: str) -> Column | None:
        candidates = [column for column in self._spare if column.rank_as(role) is not None]
        if not candidates:
            return None
        best = min(candidates, key=lambda column: column.rank_as(role) or 0)
        rivals = [column for column in candidates if column.name == best.name]
        if role in ("start", "end") and any(column.is_numeric for column in candidates):
            rivals = [column for column in candidates if column.is_numeric]
            best = rivals[0]
        if any(column.cells != best.cells for column in rivals):
            raise _ambiguous(role, rivals)
        return best

    def _settle_times(self, named: Mapping[str, str]) -> None:
        roles = self.by_role
        if "offset" in roles:  # DCASE's follows an onset, and Kaleidoscope's comes before a duration
            role = "start" if "start" not in roles and roles.keys() & {"duration", "end"} else "end"
            offset = roles.pop("offset")
            is_needless = role == "end" and "duration" in roles and "onset" not in roles["start"].name
            if role not in named and not is_needless:
                roles.setdefault(role, offset)
        unused = set()
        if "end" in roles or "start" not in roles:
            unused.add("duration")
        if named.get("start") == "" or ("slicefilename" in self.names and "start" not in named):
            unused |= {"start", "end", "duration"}  # UrbanSound8K's times are in the source recording
        if "infile" in self.names:
            unused |= {"low", "high"} - named.keys()  # Kaleidoscope's are averages of pulses, in kHz
        for role in unused & roles.keys():
            self._all.remove(roles.pop(role))

    def _settle_score(self, named: Mapping[str, str]) -> None:
        """A person's confidence is a word or a grade. A program's has decimals, or is a percentage."""
        score = self.by_role.get("score")
        if score is None or "score" in named or not score.filled:
            return
        is_grade = score.name in ("confidence", "score", "conf") and not has_decimals(score.filled)
        is_grade = is_grade and all(len(cell) == 1 or cell == "10" for cell in score.filled)
        is_of_a_program = "source" in self.by_role or "speciescode" in self.names
        has_numbers = any(is_number(cell.rstrip("% ")) for cell in score.filled)
        if not has_numbers or (is_grade and not is_of_a_program):
            self._all.remove(self.by_role.pop("score"))

    def _settle_labels(self, named: Mapping[str, str]) -> None:
        if "label" not in named:
            label = self._label()
            if label:
                self.by_role["label"] = label
        verdicts = [column for column in self._spare if _holds_verdicts(column)]
        if "label" in self.by_role:
            if verdicts and "present" not in self.by_role and "present" not in named:
                require(
                    len(verdicts) == 1, f"{_listed(verdicts)} could each say what is present; use --column present=NAME"
                )
                self.by_role["present"] = verdicts[0]
        elif verdicts and "start" in self.by_role:
            self.verdicts = verdicts
        elif "label" not in named and not self.is_hits and not self.by_role.keys() & {"manual", "notes"}:
            self._take_leftover_as_label()

    def _label(self) -> Column | None:
        """The column with a usual name that holds the labels, if any does."""
        known = [column for column in self._spare if column.name in ROLES["label"]]
        known.sort(key=lambda column: ROLES["label"].index(column.name))
        filled = [column for column in known if column.filled]
        if not filled:
            return None
        ranks = [*_LABEL_RANKS, ROLES["label"]]
        if "start" not in self.by_role:
            ranks[0] = [*ranks[0], "scenelabel"]
        rank = next(rank for rank in ranks if any(column.name in rank for column in filled))
        peers = _distinct([column for column in filled if column.name in rank])
        best = peers[0]
        others = [column for column in filled if column.name in _LABEL_RANKS[1]]
        if rank is not ranks[0] and not self.is_hits and "notes" not in self.by_role:
            unfamiliar = [column for column in self._leftovers() if not column.is_numeric]
            others += unfamiliar
            peers += [column for column in unfamiliar if column.is_of_species and column.cells != best.cells]
        fuller = [column for column in others if len(column.filled) > len(best.filled)]
        if len(peers) > 1 or (fuller and "infile" not in self.names):
            raise _ambiguous("label", peers + fuller)
        return best

    def _leftovers(self) -> list[Column]:
        unknown = [column for column in self._spare if column.name not in ROLES["label"] and column.filled]
        unknown = [column for column in unknown if column.is_of_species or "(" not in column.title]
        return [column for column in unknown if not _NO_LABELS.match(column.name)]

    def _take_leftover_as_label(self) -> None:
        empty = [column for column in self._spare if column.name in ROLES["label"]]
        leftovers = self._leftovers()
        if empty:
            leftovers = [column for column in leftovers if not column.is_numeric]
        elif not leftovers and "present" in self.by_role and "start" not in self.by_role:
            leftovers = [self.by_role.pop("present")]
        if len(leftovers) + bool(empty) > 1:
            if "start" not in self.by_role:
                self._refuse_unfamiliar_times()
            raise _ambiguous("label", empty + leftovers)
        if leftovers:
            self.by_role["label"] = leftovers[0]

    def _refuse_unfamiliar_times(self) -> None:
        """Spans must not pass for labels of whole files."""
        spare = [column for column in self._spare if column.filled and column.name not in ROLES["label"]]
        spare = [column for column in spare if not _NO_TIMES.search(column.name)]
        has_dates = any(name.startswith("date") for name in self.names)
        if has_dates:
            spare = [column for column in spare if column.name not in ("time", "timeofday")]
        numeric = [column for column in spare if column.is_numeric]
        suspects = [column for column in numeric if _TIME_WORDS.search(column.name) or self._tells_rows_apart(column)]
        suspects += [column for column in spare if all(_TIME_TEXT.fullmatch(cell) for cell in column.filled)]
        named_as_times = [column for column in spare if _TIME_WORDS.search(column.name)]
        for columns in (numeric, named_as_times):
            if len(columns) > 1:
                suspects += columns
        require(
            not suspects,
            f"{_listed(suspects)} may hold times; name the columns with --column start=NAME --column end=NAME, "
            "or give --column start= if the labels are of whole files",
        )

    def _require_both_ends(self) -> None:
        has_start = "start" in self.by_role
        missing = "end" if has_start else "start"
        numeric = [column for column in self._spare if column.is_numeric]
        if numeric and has_start != bool(self.by_role.keys() & {"end", "duration"}):
            raise SoundalikeError(
                f"has no {missing} column; if it is among {_listed(numeric)}, give --column {missing}=NAME"
            )

    def _tells_rows_apart(self, column: Column) -> bool:
        """Whether a file has the same label twice, with two values in this column."""
        keys = [self.by_role[role].cells for role in ("file", "label") if role in self.by_role]
        return len(set(zip(*keys, strict=True))) < len(set(zip(*keys, column.cells, strict=True)))


def _column(position: int, title: str, body: Sequence[Row]) -> Column:
    return Column(position, title, [row.cells[position] if position < len(row.cells) else "" for row in body])


def _holds_verdicts(column: Column) -> bool:
    """Whether most of its cells are verdicts. The rest are slips, which must not turn POS into a class."""
    count = sum(cell.casefold() in VERDICTS for cell in column.filled)
    return count > 0 and 2 * count >= len(column.filled)


def _distinct(peers: list[Column]) -> list[Column]:
    """Of label columns, the likeliest first, those that are not just another's synonyms, numbers or broader classes."""
    if peers[0].name in ("label", "eventlabel"):
        peers = [column for column in peers if column.name not in (*_CLASSES, "scenelabel")]
    peers = [column for column in peers if not column.is_numeric] or peers
    best, *others = peers
    if best.name in _SPECIES:
        others = [column for column in others if column.name not in _SPECIES or column.name == best.name]
    return [best, *(column for column in others if column.cells != best.cells)]


def _listed(columns: Sequence[Column]) -> str:
    titles = {column.position: repr(column.title) for column in columns}
    return " and ".join(titles[position] for position in sorted(titles))


def _ambiguous(role: str, columns: Sequence[Column]) -> SoundalikeError:
    return SoundalikeError(f"{_listed(columns)} could each be the {role} column; say which with --column {role}=NAME")
