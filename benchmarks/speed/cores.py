"""Two cores against one, for many small files and for one long one."""

from harness import SOUNDALIKE, command, dataset, seconds

from speed.commands import clear, in_this_process
from speed.timing import USUAL_ENVIRONMENT, shown, table


def cell(make, arguments, folder):
    def timed(jobs):
        clear("index", [folder])
        return seconds(make(*arguments, "-j", jobs))

    one, two = map(min, zip(*((timed(1), timed(2)) for _ in range(3)), strict=True))
    return f"{shown(one)} to {shown(two)}: {one / two:.2f}x"


def as_process(*arguments):
    return command(*SOUNDALIKE, *arguments, env=USUAL_ENVIRONMENT)


def rows(material):
    (index := material.scratch / "cores").mkdir()
    for what, folder in [
        ("400 Ogg files of 5 s", dataset("esc10")),
        (f"one WAV of {material.minutes} min", material.long_file.parent),
    ]:
        for name, options in [
            ("features", ["-f", "low_level", "-f", "cqt", "-o", material.scratch / "out.npz"]),
            ("index", ["--index", index / ".soundalike"]),
        ]:
            if material.wants(name):
                for jobs in (1, 2):  # warms this process, and then its workers
                    clear("index", [index])
                    in_this_process(name, material.files[0].parents[1], *options, "-j", jobs)()
                yield (
                    f"`{name}`, {what}",
                    *(cell(make, [name, folder, *options], index) for make in (as_process, in_this_process)),
                )


def report(material):
    table("Two cores against one (target 1.8x)", ["job", "new process", "warm"], rows(material))
