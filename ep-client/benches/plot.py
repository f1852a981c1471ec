"""Draws the table that the benchmark `throughput` prints, as an SVG on standard output."""

import sys

from matplotlib import pyplot  # type: ignore[import-not-found]

(_, *names), *rows = (line.split() for line in sys.stdin if "\t" in line)
callers, *rates = zip(*(map(int, row) for row in rows), strict=True)

pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ep", "font.size": 11})
figure, axes = pyplot.subplots(figsize=(7, 3.4), layout="constrained")
for name, rate, colour in zip(names, rates, ["#1a5fb4", "#77767b"], strict=True):
    axes.plot(list(map(str, callers)), rate, marker="o", color=colour, clip_on=False)
    label, end = f"{name}: {rate[-1]:,}", (len(callers) - 1, rate[-1])
    axes.annotate(label, end, (8, 0), textcoords="offset points", color=colour, va="center")
axes.set(xlabel="Concurrent callers", ylabel="Guarded calls a second", ylim=(0, None))
axes.spines[["top", "right"]].set_visible(False)
axes.grid(axis="y", color="#eeeeee")
figure.savefig(
    sys.stdout, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
)
