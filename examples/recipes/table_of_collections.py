"""Prints nDCG@10 in Markdown, with a row for each system and a column for each collection.

Usage: python table_of_collections.py RUNS PACKAGE...
A system's run for the package `scifact` is RUNS/scifact/SYSTEM.trec. A star marks a significant difference from the
first row, which is the first system by name.
"""

import sys
from pathlib import Path
from statistics import mean

import mvr_data

MEASURE = "ndcg@10"

runs, *packages = map(Path, sys.argv[1:])
systems = sorted(path.stem for path in (runs / packages[0].name).glob("*.trec"))
if not systems:
    sys.exit(f"there is no .trec file in {runs / packages[0].name}")
columns = []
for package in packages:
    of_package = {system: runs / package.name / f"{system}.trec" for system in systems}
    columns.append(mvr_data.compare(package, of_package, MEASURE, split="test")["runs"])

print("| System |", *(f"{package.name} |" for package in packages), "Mean |")
print("|---" * (len(packages) + 2) + "|")
for system in systems:
    cells = [column[system][MEASURE] for column in columns]
    shown = (f"{cell['value']:.4f}{'*' if cell['p_holm'] < 0.05 else ''} |" for cell in cells)
    print(f"| {system} |", *shown, f"{mean(cell['value'] for cell in cells):.4f} |")
