"""Plots of the choice of anchors, and of precision against recall."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from phonebrand.detector.scoring import Scores
from phonebrand.detector.survey import Survey

_MOST_POINTS = 20_000


def survey_figures(survey: Survey) -> Iterator[tuple[str, Figure]]:
    figure = Figure((5, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="k", ylabel="mean BWP", xticks=list(survey.bwp))
    axes.plot(list(survey.bwp), list(survey.bwp.values()), "o-")
    axes.axvline(len(survey.anchors["clustered"].ratios), color="grey", linestyle=":")
    yield "bwp", figure

    figure = Figure((6, 6), layout="constrained")
    title = f"Pixels, with the photo's longer side at {survey.framing.side}"
    axes = figure.add_subplot(title=title, xlabel="width", ylabel="height", aspect="equal")
    shown = survey.shapes[:: 1 + len(survey.shapes) // _MOST_POINTS]
    axes.loglog(*shown.T, ".", color="grey", alpha=0.4, label="boxes", base=2)
    for (name, anchors), marker in zip(survey.anchors.items(), "ox", strict=True):
        fit = anchors.coverage(survey.shapes).mean_iou
        axes.plot(*anchors.shapes.T, marker, label=f"{name} anchors: mean IoU {fit:.2f}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(LogFormatter(base=2))
    axes.legend(loc="upper left")
    yield "anchors", figure


def score_figures(scores: Scores) -> Iterator[tuple[str, Figure]]:
    figure = Figure((6, 5), layout="constrained")
    axes = figure.add_subplot(title="At IoU 0.5", xlabel="recall", ylabel="precision")
    curves = [
        axes.plot(np.linspace(0, 1, len(own.precision)), own.precision)[0]
        for own in scores.classes.values()
    ]
    names = [f"{name}: {own.ap50:.1%}" for name, own in scores.classes.items()]
    axes.legend(curves, names, loc="lower left")
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    yield "precision-recall", figure
