"""What the routes share: the index, its audio by id, and results that are kept between requests."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any, NamedTuple

from soundalike.errors import SoundalikeError
from soundalike.index import Index, Recording
from soundalike.io.audio import Clip
from soundalike.regions import Region
from soundalike.web.catalogue import Catalogue
from soundalike.web.indexing import Indexing
from soundalike.web.routing import NotFoundError
from soundalike.web.uploads import PREFIX, Uploads
from soundalike.web.values import Values
from soundalike.workflows.listening import playing_shift
from soundalike.workflows.survey import Survey

if TYPE_CHECKING:
    from soundalike.recognition.training import Training
    from soundalike.similarity.explanation import Explanation
    from soundalike.workflows.suggestions import Suggestions

KEPT_SURVEYS = 3


class Trained(NamedTuple):
    training: "Training[Any, Any]"
    suggestions: "Suggestions"


class Explorer:
    def __init__(self, index: Index, jobs: int | None = None) -> None:
        self.index, self.jobs, self.uploads = index, jobs, Uploads()
        self.indexing = Indexing(index, jobs)
        self._catalogue, self._surveying = Catalogue(index, self.indexing), Lock()
        self._warming = Thread(target=self._warm_up, daemon=True)
        self.surveys: dict[str, Survey] = {}
        self.explained: tuple[object, Explanation] | None = None
        self.trained: Trained | None = None

    @property
    def catalogue(self) -> Catalogue:
        return self._catalogue.current()

    def recording(self, audio: str | None) -> Recording:
        """The recording, or dropped file, with this id."""
        if upload := self.uploads.by_id.get(audio or ""):
            return upload.recording
        if found := self.catalogue.by_id.get(audio or ""):
            return found
        is_upload = audio and audio.startswith(PREFIX)
        raise NotFoundError("that dropped file is gone; drop it again" if is_upload else "there is no such recording")

    def clip(self, values: Values) -> Clip:
        """The stretch that `audio`, `start` and `end` name."""
        audio = values.text("audio")
        upload = self.uploads.by_id.get(audio or "")
        path = upload.path if upload else self.index.folder.absolute() / self.recording(audio).file
        return replace(self.index.locate(Clip(path)), start=values.number("start") or 0.0, end=values.number("end"))

    def with_short_names(self, message: str) -> str:
        """The page shows no whole paths."""
        for path, recording in list(self.uploads.by_id.values()):
            message = message.replace(str(path), recording.file)
        message = message.removeprefix(f"{self.index.folder}: ")
        return message.removeprefix(os.path.join(self.index.folder.absolute(), ""))

    def described(self, segments: Iterable[Region]) -> list[dict[str, Any]]:
        """Regions, each with its recording's id, site and time."""
        catalogue, described = self.catalogue, []
        for segment in segments:
            known = catalogue.named(segment.file)
            place = {"site": known.site, "time": known.time_at(segment.start or 0), "shift": playing_shift(known)}
            is_whole = not segment.start and (segment.end is None or segment.end >= known.seconds)
            described.append({"audio": known.id, **place, "is_whole": is_whole, **segment.to_dict()})
        return described

    def survey(self, method: str | None = None, shift: int = 0, clusters: int = 0) -> tuple[str, Survey]:
        """A survey of the index as it is now, and the key under which it stays a while."""
        chosen = self.index.prepared(method)
        key = f"{chosen.signature.key[:16]}-{self.index.store.settings().revision}-{shift}-{clusters}"
        with self._surveying:
            if key not in self.surveys:
                survey = Survey(self.index, chosen, clusters=clusters or None, shift=shift or None)
                _ = survey.places, survey.typical  # computed here, so that no two requests do it at once
                self.surveys = dict([*self.surveys.items(), (key, survey)][-KEPT_SURVEYS:])
            return key, self.surveys[key]

    def warm_up(self) -> None:
        """Lay out the map while the browser starts."""
        self._warming.start()

    def _warm_up(self) -> None:
        with suppress(SoundalikeError):
            self.survey()

    def close(self) -> None:
        self.indexing.stop()
        if self._warming.is_alive():
            self._warming.join()
        self.uploads.close()
