from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import chessdask as cd
from chessdask.report import Plot, Result
from chessdask.report.drawing import figure_of
from chessdask.report.values import readable, readable_column
from tests.report.examples import AWKWARD, example


def texts(plot):
    return [element.text for element in ElementTree.fromstring(plot.render()).findall(".//{*}text")]


def test_labels_stay_text_and_the_same_plot_gives_the_same_file():
    settings = dict(matplotlib.rcParams)
    plot, again = (example(label=AWKWARD).plots["first_curve"] for _ in range(2))
    assert {AWKWARD.rstrip("\x01"), "10⁴", "popularity"} <= set(texts(plot))
    assert plot.render() == again.render()
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize("limits", [(1, 1e9), (2, 30), (41, 47), (1e-7, 1e-6)])
def test_a_logarithmic_axis_of_any_span_has_a_few_ticks(limits):
    plot = Plot("p", "", lambda ax: ax.set(xscale="log", xlim=limits, yticks=[]))
    assert 2 <= len(texts(plot)) <= 6


def test_long_labels_stay_inside_the_figure():
    def draw(ax):
        ax.barh(["lichess blitz, 1700-1900", "all"], [1_000, -2_000])
        ax.set(xlabel="two\nlines", ylabel="cohort", title="A title")

    figure = figure_of([Plot("p", "", draw)] * 3)
    drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
    assert figure.bbox_inches.contains(*drawn.min)
    assert figure.bbox_inches.contains(*drawn.max)


def test_plot_takes_names_and_explains_mistakes():
    study = Result("study", "Study", parts=[example(), example("second")])
    assert (len(study.plot().axes), len(study.plot("second/second_curve").axes)) == (2, 1)
    with pytest.raises(cd.ChessdaskError, match="there are first/first_curve"):
        study.plot("curve")


def test_a_column_lines_up_but_a_tiny_number_is_not_shown_as_zero():
    assert readable_column(pd.Series([29.94, 57.0, 113.26, 2e-5])) == ["29.9", "57.0", "113.3", "2e-05"]
    assert readable_column(pd.Series([1200.0, None])) == ["1,200", "\N{EN DASH}"]


def test_numbers_are_rounded_for_reading():
    values = [1234567, 0.12345, 2.0, 1.5, 123.6, float("nan"), True, 1e-7]
    assert list(map(readable, values)) == ["1,234,567", "0.123", "2", "1.50", "124", "\N{EN DASH}", "yes", "1.00e-07"]
