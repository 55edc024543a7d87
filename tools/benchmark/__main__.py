"""Run the benchmark: python -m tools.benchmark [SECTION ...]

Ironic and Neutron are installed from PyPI when a section needs them. The exit status is 1 if a
target is missed, or if a section is killed for exceeding the bounds in tests/support/bounds.py.
"""

import argparse
import os
import pathlib
import platform
import sys

from tests.support import bounds
from tools.benchmark import chart
from tools.benchmark.sections import SECTIONS, run

RATE = ", requests a second"


def _options():
    listing = "\n".join(f"  {name:14}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--size", type=float, default=1, help="share of the full size, such as 0.1")
    parser.add_argument("--chart", type=pathlib.Path, help="write the rates to this SVG file")
    options = parser.parse_args()
    options.sections = options.sections or list(SECTIONS)
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section {', '.join(unknown)}")
    if options.size <= 0:
        parser.error("--size must be above 0")
    if options.chart and not {"embedded", "split"} & set(options.sections):
        parser.error("--chart needs the section embedded or split")
    return options


def main():
    options = _options()
    bounds.limit_open_files()
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}; median (least to most)")
    missed, rates = 0, {}
    for name in options.sections:
        for figure in run(name, options.size):
            missed += figure.met is False
            if figure.name.endswith(RATE):
                rates[f"{figure.name.removesuffix(RATE)}, {name}"] = figure
        if options.chart and rates:
            options.chart.write_text(chart.draw(rates))
    sys.exit(f"\nTargets missed: {missed}" if missed else 0)


if __name__ == "__main__":
    main()
