"""Draws an evaluation: confusion, reliability, precision against coverage, and the mistakes."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from phonebrand.drawing.figures import save_figures
from phonebrand.drawing.privacy import Censor
from phonebrand.evaluation.evaluator import Evaluation
from phonebrand.evaluation.scores import Confusion, Outcome
from phonebrand.photo import decode
from phonebrand.recognizer import Recognizer

_MOST_MISTAKES = 48
_SHEET_COLUMNS = 8


def save_plots(evaluation: Evaluation, recognizer: Recognizer, folder: Path) -> None:
    save_figures(_figures(evaluation, recognizer), folder)


def _figures(evaluation: Evaluation, recognizer: Recognizer) -> Iterator[tuple[str, Figure]]:
    report = evaluation.report
    for branch, confusion in report.confusion.items():
        title = f"{branch}: {report.branches[branch]:.1%}"
        yield f"confusion-{branch}", _confusion(confusion, title)
    yield "reliability", _reliability(evaluation)
    yield "precision-coverage", _coverage(evaluation)
    yield "mistakes", _mistakes(evaluation.outcomes, Censor(recognizer.resources))


def _confusion(confusion: Confusion, title: str) -> Figure:
    counts = np.array(confusion.counts)
    figure = Figure(2.5 + 0.45 * np.array(counts.shape[::-1]), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="answer", ylabel="label")
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(counts.shape[1]), confusion.brands, rotation=45, ha="right")
    axes.set_yticks(range(len(counts)), confusion.brands[: len(counts)])
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], color=ink, ha="center", va="center")
    return figure


def _reliability(evaluation: Evaluation) -> Figure:
    figure, report = Figure((5, 5), layout="constrained"), evaluation.report
    title = f"Calibration error {report.calibration_error:.1%}"
    axes = figure.add_subplot(title=title, xlabel="confidence", ylabel="share right")
    axes.plot((0, 1), (0, 1), ":", color="grey")
    points = [(bin.confidence, bin.accuracy) for bin in report.reliability]
    areas = [10 + 600 * bin.photos / report.photos for bin in report.reliability]
    levels, shares = np.reshape(points, (-1, 2)).T
    axes.plot(levels, shares)
    axes.scatter(levels, shares, areas, alpha=0.6, label="area: photos")
    axes.legend(loc="lower right", markerscale=0.4)
    return figure


def _coverage(evaluation: Evaluation) -> Figure:
    figure, report = Figure((6, 4), layout="constrained"), evaluation.report
    axes = figure.add_subplot(xlabel="share of photos, surest first", ylabel="precision")
    named = [outcome for outcome in evaluation.outcomes if outcome.verdict.brand]
    named.sort(key=lambda outcome: (-outcome.verdict.confidence, outcome.is_right))
    taken = np.arange(1, len(named) + 1)
    axes.plot(taken / report.photos, np.cumsum([each.is_right for each in named]) / taken)
    if report.accept_precision is not None:
        axes.plot(report.decisions["accept"], report.accept_precision, "o", label="accept")
        axes.legend(loc="lower left")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure


def _mistakes(outcomes: list[Outcome], censor: Censor) -> Figure:
    wrong = [outcome for outcome in outcomes if not outcome.is_right]
    wrong.sort(key=lambda each: (each.verdict.decision != "accept", -each.verdict.confidence))
    shown = wrong[:_MOST_MISTAKES]
    rows = max(1, math.ceil(len(shown) / _SHEET_COLUMNS))
    figure = Figure((2 * _SHEET_COLUMNS, 0.4 + 2.3 * rows), layout="constrained")
    figure.suptitle(f"{len(shown)} of {len(wrong)} mistakes, wrong accepts first")
    for place, outcome in enumerate(shown, start=1):
        verdict, axes = outcome.verdict, figure.add_subplot(rows, _SHEET_COLUMNS, place)
        axes.imshow(censor(decode(outcome.path).pixels, verdict))
        answer = f"{outcome.label} as {verdict.brand or verdict.reason}"
        name = ascii(outcome.path.name[-26:])[1:-1]
        title = f"{answer}\n{verdict.decision}, {verdict.confidence:.0%}\n{name}"
        axes.set_title(title, fontsize=8, color="red" if verdict.decision == "accept" else "black")
        axes.set_axis_off()
    return figure
