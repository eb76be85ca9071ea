"""Arguments and options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

METHOD_HELP = "A name or a call, such as nmf, bof, mfcc or 'nmf(rank=25, keep=5)'."

folder = click.argument("folder", type=PATH)
method = click.option("--method", "-m", metavar="M", help=METHOD_HELP)
methods = click.option("--method", "-m", "methods", metavar="M", multiple=True, help=f"{METHOD_HELP} Repeatable.")
index_path = click.option("--index", "index_path", type=PATH, help="Where the index is.  [default: FOLDER/.soundalike]")
jobs = click.option("--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="Workers.  [default: all cores]")
labels = click.option(
    "--labels", type=PATH, help="A file,label[,group] table.  [default: FOLDER/labels.csv, or else subfolder names]"
)
report = click.option("--report", type=PATH, metavar="FILE.html", help="Also write a page of tables and figures.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON list of objects.")
