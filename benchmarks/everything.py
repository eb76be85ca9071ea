"""Time every feature, method, learner and command beside its fastest installed peer, and print Markdown tables.

A cell holds soundalike's time and then the peer's time over it, so above 1x soundalike is the faster. Where no peer
does the same work, a percentage gives the share of the time that the job's own FFTs or products take. † marks a
peer that was too slow for all of the audio: its time is scaled up from the share that it did. A
ratio in bold is a loss.

A feature that sums up a whole clip gets the long recording in pieces of 30 s, and a method in segments of 10 s. Only
`demo` and the section `cores` use more than one core.

    python benchmarks/everything.py
    python benchmarks/everything.py features methods --only mel nmf --minutes 5
    python benchmarks/everything.py device --device cuda
"""

import argparse
import os
import time
import warnings
from importlib import import_module

from harness import scratch
from speed.timing import ONE_THREAD, compile_sources

SECTIONS = ["features", "methods", "encoders", "learners", "factorisation", "device", "commands", "cores"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only the rows with these names")
    parser.add_argument("--minutes", type=int, default=60, help="length of the long recording (default: 60)")
    parser.add_argument("--device", help="PyTorch device for the section `device`, which needs one")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(unknown)}")
    os.environ.update(ONE_THREAD)  # before any numerical library loads
    warnings.simplefilter("ignore")  # peers complain of short signals and few iterations
    compile_sources()
    from speed.material import Material

    with scratch() as folder:
        material = Material(folder, arguments.minutes, arguments.only, arguments.device)
        for section in arguments.sections or SECTIONS:
            began = time.perf_counter()
            import_module(f"speed.{section}").report(material)
            print(f"\n<!-- {section} took {time.perf_counter() - began:.0f} s -->", flush=True)
