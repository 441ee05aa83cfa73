"""The slider without a browser. tests/site has it with one."""

from io import BytesIO

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import apc


@pytest.fixture(scope="module")
def fit():
    return apc.fit(apc.datasets.breast_cancer())


@pytest.mark.parametrize("only", [None, "age", "cohort"])
def test_it_passes_the_zero_of_every_slope(fit, only):
    low, high = apc.slider(fit, only=only).spec["sets"][0]["limits"]
    for dimension in ("age", "period", "cohort"):
        assert low < fit.effects(**{dimension: 0.0}).slopes[only or "period"] < high


def test_it_reaches_distant_bounds_and_starts_inside_them(fit):
    bounds = apc.bounds(fit, apc.slope_range("period", 0.5, 0.7))
    shown = apc.slider(fit, bounds=bounds).spec["sets"][0]
    np.testing.assert_allclose(shown["allowed"], [0.5, 0.7])
    assert shown["start"] == pytest.approx(0.5)
    assert shown["limits"][1] > 0.7


def test_the_picture_takes_any_name(fit):
    picture = apc.slider({r"$\frac{ and $": fit})._repr_png_()
    assert imread(BytesIO(picture)).std() > 0


@pytest.mark.parametrize("only", [None, "cohort"])
def test_the_picture_shows_the_ends_and_middle_of_what_is_allowed(fit, only):
    bounds = apc.bounds(fit, apc.slope_range(only or "period", -0.02, 0.01))
    apc.slider(fit, bounds=bounds, only=only).draw(figure := Figure())
    lines = [line.get_xydata().T for line in figure.axes[0 if only else 1].lines]
    slopes = [np.polyfit(x, y, 1)[0] for x, y in lines if len(x) > 2]
    np.testing.assert_allclose(slopes, [-0.02, -0.005, 0.01])


def test_a_zero_count_gets_no_dot():
    frame = apc.datasets.testis_cancer().to_frame()
    frame.loc[25, "events"] = 0
    shown = apc.slider(apc.LexisTable.from_counts(frame))
    assert [i for i, dot in enumerate(shown.spec["sets"][0]["observed"]) if dot is None] == [25]
    assert "Infinity" not in shown._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "year"}, "only must be one of"),
        ({"degree": 2}, "needs only="),
        ({"limits": (1, 0)}, "smaller first"),
        ({"limits": (0, np.inf)}, "finite"),
    ],
)
def test_bad_options_are_named(fit, options, message):
    with pytest.raises(ValueError, match=message):
        apc.slider(fit, **options)


def test_bounds_from_other_data_are_refused(fit):
    bounds = apc.bounds(apc.datasets.homicide_arrests(), apc.slope_range("period", -1, 0))
    with pytest.raises(ValueError, match="another fit"):
        apc.slider(fit, bounds=bounds)
