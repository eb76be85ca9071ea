"""The equivalents of Table 1 and Figures 2 and 3 of Cauchi et al. (2013)."""

import os
from pathlib import Path

from matplotlib.figure import Figure

from soundalike.evaluation import report
from soundalike.wording import counted
from soundalike.workflows.experiment import ITERATIONS, KEEPS, RANKS, SPARSITIES, Experiment, Setting

PANELS = {
    "sparsity": (SPARSITIES, "Figure 2: sparsity\n(10 iterations, all atoms)"),
    "iterations": (ITERATIONS, "Figure 3, left: iterations\n(sparsity 0.99, all atoms)"),
    "keep": (KEEPS, "Figure 3, right: atoms kept\n(sparsity 0.99, 10 iterations)"),
}


def figures(experiment: Experiment) -> Figure:
    """Both scores against each option in turn, with a line for each rank."""
    figure = Figure((10, 6), layout="constrained")
    rows = figure.subplots(2, len(PANELS), sharex="col", sharey="row")
    for row, score, name in zip(rows, ("p_at_5", "map"), ("precision at 5", "MAP"), strict=True):
        for axes, (option, (values, _)) in zip(row, PANELS.items(), strict=True):
            for rank in RANKS:
                settings = {x: Setting(rank, 0.99, 10, rank)._replace(**{option: x}) for x in values}  # type: ignore[arg-type]
                line = {x: experiment.grid[each] for x, each in settings.items() if each in experiment.grid}
                means, spreads = ([getattr(each, key) for each in line.values()] for key in (score, f"{score}_spread"))
                axes.errorbar(list(line), means, spreads, marker="o", markersize=4, label=f"rank {rank}")
            axes.axhline(getattr(experiment.bag_of_frames, score), color="grey", linestyle="--", label="bag of frames")
        row[0].set_ylabel(name)
    for top, bottom, (option, (_, title)) in zip(*rows, PANELS.items(), strict=True):
        top.set_title(title, fontsize="medium")
        bottom.set_xlabel(option)
    rows[1][1].set_xticks(ITERATIONS)
    figure.legend(*rows[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def write_report(experiment: Experiment, path: str | os.PathLike[str]) -> None:
    """Save a web page with the table, the figures and every point of the grid."""
    grid = [[*map(str, setting), f"{each.p_at_5:.3f}", f"{each.map:.3f}"] for setting, each in experiment.grid.items()]
    parts = [
        report.section("Table 1", f"Mean and standard deviation of {counted(experiment.trials, 'trial')}."),
        report.table(experiment.table()),
        report.section("Figures 2 and 3"),
        report.picture(figures(experiment), "Scores against sparsity, iterations and atoms kept"),
        report.section("Every setting"),
        report.table([[*Setting._fields, "precision at 5", "MAP"], *grid]),
    ]
    report.write_page(Path(path), "Sparse NMF experiment", parts)
