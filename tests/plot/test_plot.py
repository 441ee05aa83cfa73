from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import apc


def test_the_heat_map_keeps_a_missing_year_as_a_gap(respondents):
    table = apc.LexisTable.from_individuals(respondents, outcome="strength", width=1)
    image = apc.plot.heatmap(table).images[0].get_array()
    assert image.shape == (65, 40)
    assert image.mask[:, 1979 - 1975].all()
    assert_allclose(image[:, 0].compressed(), table.wide()[1975].dropna())


@pytest.mark.parametrize("panels", [1, 2])
@pytest.mark.parametrize("name", ["gss", "testis", "breast"])
def test_the_heat_maps_texts_do_not_collide(tables, name, panels):
    figure, axes = plt.subplots(1, panels, figsize=(6.4, 4), layout="constrained", squeeze=False)
    for ax in axes.flat:
        apc.plot.heatmap(tables[name], ax=ax)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in [*ax.texts, *ax.get_xticklabels()]]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert panels == 2 or len(ax.texts) == len(tables[name].cells)


def test_lines_by_cohort_follow_the_diagonals(tables):
    line = apc.plot.rates(tables["breast"], "age", "cohort").lines[12]
    rates = line.get_ydata()
    assert_allclose(rates[~np.isnan(rates)], np.diag(tables["breast"].wide()))


def test_effects_are_overlaid_on_the_given_axes(tables):
    first, second = (apc.intrinsic(tables["breast"], coding) for coding in ("last", "first"))
    figure, axes = plt.subplots(1, 3)
    assert list(first.plot(second, axes=axes)) == list(axes)
    assert_allclose(axes[2].lines[-1].get_ydata(), second["cohort"])
    assert [text.get_text() for text in figure.legends[0].texts] == [first.name, second.name]


def test_a_mark_lies_on_the_solution_line_and_reads_right_on_both_axes(tables):
    effects = apc.intrinsic(tables["breast"])
    ax = apc.plot.solution_line(tables["breast"], effects)
    ax.figure.canvas.draw()
    (mark,) = [line for line in ax.lines if line.get_label() == effects.name]
    (period, age), (right,) = mark.get_xydata()[0], ax.child_axes
    assert ax.lines[0].get_xy1()[1] - period == pytest.approx(age)
    assert_allclose([age, period, np.interp(age, ax.get_ylim(), right.get_ylim())], effects.slopes)


@pytest.mark.parametrize("name", ["breast", "testis", "gss"])
def test_every_plot_draws_and_keeps_a_label_as_text(tables, name):
    label = r"cost in $\oops{$"  # as maths, this would fail to draw
    table = replace(tables[name], label=label)
    fit = apc.fit(table)
    effects, bounds = fit.effects(period=0).named(label), apc.bounds(fit, apc.slope_range("age", 0))
    panels = [
        apc.plot.heatmap(table),
        apc.plot.surface(table),
        apc.plot.rates(table, "period"),
        apc.plot.candidates(fit, [0, 0.01]),
        apc.plot.solution_line(fit, effects, bounds=bounds),
        effects.plot(effects)[0],
        bounds.plot()[0],
        apc.sensitivity(fit, "cohort").plot(),
        apc.forecast(fit).plot(),
    ]
    for ax in panels:
        ax.figure.canvas.draw()
        assert ax.get_xlabel()
        assert ax.get_ylabel()


def test_a_fit_has_no_effects_to_draw(tables):
    with pytest.raises(apc.IdentificationError, match="Assume a slope"):
        apc.plot.effects(apc.fit(tables["breast"]))


def test_an_end_with_no_limit_looks_open(tables):
    fit = apc.fit(tables["breast"])
    for limits, arrows in (((0.07, 0.09), 0), ((0.07,), 1)):
        bounds = apc.bounds(fit, apc.slope_range("age", *limits))
        ax = apc.plot.solution_line(fit, bounds=bounds)
        assert sum(hasattr(text, "arrow_patch") for text in ax.texts) == arrows
        names = [text.get_text() for text in bounds.plot()[0].figure.legends[0].texts]
        assert names.count("no limit") == arrows


def test_a_mark_off_the_line_stays_in_view(tables):
    steeper = apc.known_effects(age=0.5, ages=(20, 84), periods=(1980, 2009))
    low, high = apc.plot.solution_line(tables["breast"], steeper).get_ylim()
    assert low < 0.5 < high


def test_heavy_tails_and_a_distant_prior_stay_in_view():
    heavy, distant = stats.cauchy(0.005, 0.001), stats.norm(0.02, 0.001)
    age = heavy.rvs(4000, random_state=1)
    draws = pd.DataFrame({"age": age, "period": -age, "cohort": age.clip(0, 0.01)})
    axes = apc.plot.slope_posteriors(draws, {"age": heavy, "cohort": distant})
    density = axes[0].patches[0].get_data().values
    assert (density > density.max() / 5).sum() >= 3
    assert axes[0].get_ylim()[1] > heavy.pdf(0.005)
    assert axes[2].get_xlim()[1] > 0.02


def test_axes_name_unequal_groups_as_readers_do():
    ages = [*(f"{age}-{age + 4}" for age in range(50, 85, 5)), "85+"]
    cells = pd.MultiIndex.from_product([ages, range(1973, 1993)], names=["age", "period"])
    frame = cells.to_frame(index=False).assign(rate=np.random.default_rng(1).uniform(1, 2, 160))
    yearly, table = (apc.LexisTable.from_rates(frame, width=width) for width in ((5, 1), 5))

    def names(axis):
        axis.figure.canvas.draw()
        return [text.get_text() for text in axis.get_ticklabels()]

    assert "1973–77" in names(apc.plot.nonlinear(table)[1].xaxis)
    bounds = apc.bounds(yearly, apc.slope_range("age", 0))
    by_age = [
        apc.plot.nonlinear(yearly)[0].xaxis,
        bounds.plot()[0].xaxis,
        apc.plot.candidates(yearly, [0, 0.01]).xaxis,
        apc.plot.rates(yearly, "age", "cohort").xaxis,
        apc.plot.heatmap(yearly).yaxis,
        apc.interaction(yearly).plot()[0].xaxis,
    ]
    assert [names(axis)[-1] for axis in by_age] == ["85+"] * 6


def test_single_years_under_an_open_group_keep_round_ticks():
    ages = [*map(str, range(18, 89)), "89+"]
    cells = pd.MultiIndex.from_product([ages, range(2000, 2004)], names=["age", "period"])
    table = apc.LexisTable.from_rates(cells.to_frame(index=False).assign(rate=1.0))
    assert set(apc.plot.rates(table, "age").get_xticks() % 5) == {0}


def test_bounds_mark_a_cohort_with_no_events(tables):
    frame = tables["testis"].to_frame()
    frame.loc[frame["cohort"] == frame["cohort"].min(), "events"] = 0
    table = apc.LexisTable.from_counts(frame[["age", "period", "events", "exposure"]])
    axes = apc.bounds(table, apc.slope_range("period", 0, 0.01)).plot()
    marks = [line for line in axes[2].lines if line.get_label().startswith("no events")]
    assert {x for line in marks for x in line.get_xdata()} == {table.cohorts[0]}


def test_triangles_fill_the_heat_map():
    table = apc.datasets.lung_cancer()
    image = apc.plot.heatmap(table).images[0].get_array()
    assert not np.ma.is_masked(image)
    assert_allclose(np.sort(image.ravel()), np.sort(table.observed))


def test_the_band_of_a_forecast_opens_from_the_last_record(tables):
    future = apc.forecast(tables["testis"], 1)
    corners = future.plot(ages=30).collections[-1].get_paths()[0].vertices
    ends = future.to_frame().query("age == 30")[["lower", "upper"]].squeeze()
    assert set(corners[:, 1]) == {tables["testis"].observed[30].iloc[-1], *ends}


def test_panels_whose_groups_differ_have_round_years(tables):
    both = {"lung": apc.datasets.lung_cancer(), "testis": tables["testis"]}
    ax = apc.plot.panels(apc.for_each(both, apc.LexisTable.margin, "period"))[0]
    ax.figure.draw_without_rendering()
    assert all(int(text.get_text()) % 10 == 0 for text in ax.get_xticklabels())
