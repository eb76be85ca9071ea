"""Score similarity methods on a labelled folder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from pathlib import Path

import numpy as np

from soundalike.errors import require
from soundalike.evaluation.retrieval import Scores
from soundalike.graph.batching import on_device
from soundalike.index import Index
from soundalike.io.labels import Tables
from soundalike.parallel import Progress, no_progress
from soundalike.similarity import DEFAULT_METHODS, Method, as_method
from soundalike.similarity.collection import Collection
from soundalike.workflows.corpus import Corpus, load_corpus

DRAWN = 1000
"""Recordings that a report's distance matrix shows at most."""


@dataclass(frozen=True)
class MethodScores(Scores):
    """One method's scores, averaged over `seeds` runs."""

    method: str
    """As it was asked for."""
    recipe: str
    """With every option written out."""
    seeds: int
    classes: dict[str, Scores]


@dataclass(frozen=True)
class Evaluation:
    scores: list[MethodScores]
    corpus: Corpus
    methods: list[Method]

    def table(self) -> list[list[str]]:
        """Both scores with their intervals, a header and then a row for each method and for chance."""
        rows = []
        for each in self.scores:
            p_at_5 = _with_interval(each.p_at_5, each.p_at_5_interval)
            average_precision = _with_interval(each.map, each.map_interval)
            rows.append([each.method, p_at_5, average_precision])
        chance = ["chance", f"{self.scores[0].chance_p_at_5:.3f}", f"{self.scores[0].chance_map:.3f}"]
        return [["method", "precision at 5 (95% interval)", "MAP (95% interval)"], *rows, chance]

    def class_table(self) -> list[list[str]]:
        """Precision at 5 / MAP, a header and then a row for each class."""
        rows = []
        for label, first in self.scores[0].classes.items():
            by_method = [each.classes[label] for each in self.scores]
            cells = [f"{each.p_at_5:.2f} / {each.map:.2f}" for each in by_method]
            chance = f"{first.chance_p_at_5:.2f} / {first.chance_map:.2f}"
            rows.append([label, str(first.queries), *cells, chance])
        return [["class", "queries", *(each.method for each in self.scores), "chance"], *rows]

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Save a web page with the tables, the per-class scores drawn, and each method's distance matrix."""
        from soundalike.evaluation import report

        bars = report.class_scores_figure({each.method: each.classes for each in self.scores})
        parts = [
            report.section("Scores", "Each recording queries all those outside its own group."),
            report.table(self.table()),
            report.section("By class", "Precision at 5 / mean average precision. Lines are 95% intervals."),
            report.table(self.class_table()),
            report.picture(bars, "Scores by class"),
        ]
        shown = np.random.default_rng(0).permutation(len(self.corpus.labels)) < DRAWN
        for scores, method in zip(self.scores, self.methods, strict=True):
            rows = Collection.of(self.corpus.analyses, method.signature).file_distances(method)
            matrix = np.array([row[shown] for row in compress(rows, shown)])
            figure = report.distance_figure(matrix, list(compress(self.corpus.labels, shown)))
            parts += [report.section(f"Distances: {scores.method}", scores.recipe), report.picture(figure, "Distances")]
        report.write_page(Path(path), "Retrieval report", parts)


def evaluate(
    folder: str | os.PathLike[str],
    methods: Method | str | Sequence[Method | str] = (),
    *,
    labels: Tables | None = None,
    columns: Mapping[str, str] | None = None,
    recording: str | None = None,
    from_index: bool = False,
    channel: int | None = None,
    seeds: int = 1,
    index: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Precision at 5 and MAP of each method. One with a `seed` is averaged over `seeds` consecutive seeds."""
    require(1 <= seeds <= 1000, f"seeds must be between 1 and 1,000, not {seeds}")
    asked = [methods] if isinstance(methods, Method | str) else methods or DEFAULT_METHODS[:1]
    trials = {str(each): _seeded(as_method(each), seeds) for each in asked}
    with Index(folder, index) as source:
        nodes = on_device([method.signature for method in chain(*trials.values())], device)
        corpus = load_corpus(
            source,
            labels,
            nodes,
            jobs,
            progress,
            channel=channel,
            columns=columns,
            recording=recording,
            from_index=from_index,
        )
    scores = [_method_scores(name, runs, corpus) for name, runs in trials.items()]
    return Evaluation(scores, corpus, [runs[0] for runs in trials.values()])


def _method_scores(name: str, runs: list[Method], corpus: Corpus) -> MethodScores:
    each_run = []
    for run in runs:
        distances = Collection.of(corpus.analyses, run.signature).file_distances(run)
        each_run.append(corpus.truth.score(distances))
    scores = np.mean(each_run, axis=0)
    overall = corpus.truth.summarise(scores)
    classes = corpus.truth.by_class(scores)
    return MethodScores(**vars(overall), method=name, recipe=repr(runs[0]), seeds=len(runs), classes=classes)


def _seeded(method: Method, count: int) -> list[Method]:
    if "seed" not in method.options:
        return [method]
    return [method.with_options(seed=method.options["seed"] + trial) for trial in range(count)]


def _with_interval(value: float, interval: tuple[float, float]) -> str:
    return f"{value:.3f} ({interval[0]:.2f} to {interval[1]:.2f})"
