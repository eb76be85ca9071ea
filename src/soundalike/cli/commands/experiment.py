from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output
from soundalike.cli.progress import progress_bar


@click.command(short_help="Rerun the sparse NMF experiment of Cauchi et al. (2013).")
@options.folder
@options.labels
@click.option(
    "--trials", type=int, default=3, show_default=True, metavar="N", help="Random starts; the paper used 100."
)
@options.report
@options.overwrite
@options.jobs
@options.device
@options.as_json
def experiment(folder: Path, report: Path | None, overwrite: bool, as_json: bool, **choices: Any) -> None:
    """Rerun the sparse NMF experiment of Cauchi et al. (2013).

    Prints the paper's Table 1 for a labelled folder. --report adds its Figures 2 and 3, and --json
    gives every point of the grid.
    """
    from soundalike.io.output import check_destination, replacing
    from soundalike.workflows.experiment import run_experiment

    if report:
        check_destination(report, overwrite=overwrite)
    with progress_bar("Trials") as progress:
        result = run_experiment(folder, progress=progress, **choices)
    output.report_problems(result.corpus.problems)
    if as_json:
        grid = [
            {"method": str(setting), **setting._asdict(), **each._asdict()} for setting, each in result.grid.items()
        ]
        output.print_json([{"method": "bof", **result.bag_of_frames._asdict()}, *grid])
    else:
        output.print_table(result.table())
    if report:
        from soundalike.workflows.experiment_report import write_report

        with replacing(report, overwrite=overwrite) as scratch:
            write_report(result, scratch)
        output.notice(f"Wrote {report}.")
