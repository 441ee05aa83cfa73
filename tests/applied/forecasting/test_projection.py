"""Totals, standardised rates, damping and future populations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import apc
from apc.applied.trends.standardised import STANDARDS, standard_weights


@pytest.fixture(scope="module")
def people():
    """Danish men by single years of age, in single years."""
    rows = pd.read_csv(apc.datasets.path("testis_cancer"))
    return rows.rename(columns={"year": "period", "person_years": "exposure"})


@pytest.fixture(scope="module")
def past(tables):
    return tables["testis"].select(periods=(1943, 1982))


@pytest.fixture(scope="module")
def future(past, people):
    return apc.forecast(past, exposure=people)


def test_finer_populations_are_added_up(tables, future):
    cells = tables["testis"].to_frame().query("period > 1982")
    assert_allclose(future.exposure.ravel(), cells["exposure"])
    cases = future.to_frame()["estimate"] * cells["exposure"].to_numpy() / 1e5
    assert_allclose(future.totals()["estimate"], cases.to_numpy().reshape(10, 2).sum(axis=0))
    assert future.totals(width=10)["estimate"].item() == pytest.approx(cases.sum())
    parts = future.totals(ages=(15, 39)) + future.totals(ages=(40, 64))
    assert_allclose(parts["estimate"], future.totals()["estimate"])


def test_a_total_keeps_the_dependence_between_cells(future):
    spreads = (future.draws * future.exposure / 1e5).std(axis=0)
    half_width = (future.totals()["upper"] - future.totals()["lower"]) / 2
    assert (half_width > 1.3 * 1.96 * np.sqrt((spreads**2).sum(axis=0))).all()
    assert (half_width < 1.96 * spreads.sum(axis=0)).all()


def test_past_totals_are_the_counts_with_exact_poisson_limits(past, future):
    counts = past.to_frame().groupby("period")["events"].sum()
    limits = stats.chi2.ppf([[0.025], [0.975]], [2 * counts, 2 * counts + 2]) / 2
    assert_allclose(future.totals(past=True).loc[:1978].T, [counts, *limits])


def test_a_standardised_rate_is_truncated_to_the_ages_and_says_so(past, future):
    segi = np.array([9, 8, 8, 6, 6, 6, 6, 5, 4, 4])
    found = future.standardised("segi", past=True)
    assert_allclose(found["estimate"], segi @ np.hstack([past.wide(), future.estimate]) / 62)
    assert found.columns.name == "Segi's world standard, ages 15–64"
    assert_allclose(future.standardised(dict(zip(past.ages, segi, strict=True))), found[-2:])


def test_the_standards_add_up_as_published():
    sums = {name: sum(standard.people) for name, standard in STANDARDS.items()}
    assert sums == {"segi": 100_000, "who": 100_035, "european": 100_000, "us": 1_000_000}


def test_open_and_narrow_groups_take_their_share_of_a_standard():
    cells = [(age, year, 1) for age in ("79-79", "80-84", "85+") for year in (2000, 2001, 2002)]
    table = apc.LexisTable.from_rates(pd.DataFrame(cells, columns=["age", "period", "rate"]))
    weights, _ = standard_weights(table, "european", None)
    assert_allclose(weights[:, 0] * 5800, [800, 2500, 2500])
    with pytest.raises(apc.DataError, match="Age 85 needs a weight"):
        apc.standardised(table, {79: 1, 80: 1})


@pytest.mark.parametrize("rule", ["walk", "drift", "last", "line"])
@pytest.mark.parametrize("damping", [0, 0.1, 1])
def test_damping_wears_down_a_steady_trend_as_a_geometric_series(rule, damping):
    table = apc.simulate_rates(apc.known_effects(0.03, 0.05, -0.03), 1e-4, seed=1)
    future = apc.forecast(table, 4, rule=rule, damping=damping)
    years = np.cumsum((1 - damping) ** np.arange(1, 21))[4::5]
    growth = np.log(future.estimate / table.wide().to_numpy()[:, -1:])
    slope = 0.02
    if rule == "walk":  # its prior holds back a little of any drift
        slope = np.log(apc.forecast(table, 2, damping=0).estimate[0]) @ [-1, 1] / 5
        assert 0.019 < slope < 0.02
    assert_allclose(growth, np.tile(slope * years, (10, 1)), atol=0.005)


def test_the_seed_moves_only_the_intervals(past):
    first, again, other = (apc.forecast(past, seed=seed).to_frame() for seed in (1, 1, 2))
    assert first.equals(again)
    assert first["estimate"].equals(other["estimate"])
    assert not first["upper"].equals(other["upper"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda df: df.query("period < 1992"), "period 1988–1992 exactly"),
        (lambda df: df.query("age != 33"), "age 30–34 exactly"),
        (lambda df: df.query("not (age == 33 and period == 1990)"), "age 33 in 1990"),
        (lambda df: pd.concat([df, df]), "several rows"),
        (lambda df: df.assign(exposure=df["exposure"] / 1000), "table's units"),
        (lambda df: df.assign(exposure=-df["exposure"]), "zero or more"),
        (lambda df: df.replace({"age": {3: "unknown"}}), "'unknown'"),
        (lambda df: df.drop(columns="period"), "columns age, period and exposure"),
    ],
)
def test_faulty_populations_are_refused(past, people, spoil, message):
    with pytest.raises(apc.DataError, match=message):
        apc.forecast(past, exposure=spoil(people), rule="drift")


def test_populations_of_every_fifth_year_are_interpolated_with_a_note(people):
    window = {"ages": (15, 64), "periods": (1968, 1982), "width": (5, 1)}
    table = apc.LexisTable.from_counts(people, events="cases", **window)
    whole = apc.forecast(table, 10, exposure=people)
    fifths = apc.forecast(table, 10, exposure=people.query("period in (1987, 1992)"))
    latest = table.to_frame().query("period == 1982")["exposure"]
    known = np.column_stack([latest, whole.exposure[:, [4, 9]]])
    lines = [np.interp(fifths.periods, [1982, 1987, 1992], row) for row in known]
    assert_allclose(fifths.exposure, lines)
    assert_allclose(fifths.totals()["estimate"], whole.totals()["estimate"], rtol=0.02)
    assert "8 of the 10 coming years were interpolated" in fifths.notes[0]
    assert whole.notes == ()


def test_head_counts_become_the_person_years_of_wider_periods(past, people, future):
    heads = people.query("period % 5 == 0").rename(columns={"exposure": "population"})
    found = apc.forecast(past, exposure=heads)
    assert_allclose(found.exposure, future.exposure, rtol=0.03)
    with pytest.raises(apc.DataError, match="must reach 1992"):
        apc.forecast(past, exposure=heads.query("period < 1995"))


def test_draws_are_precise_enough_for_a_life_table():
    truth = apc.known_effects(0.001, intercept=np.log(1e-8))
    rates = apc.forecast(apc.simulate_rates(truth, 0.01, seed=1)).draws
    assert_allclose(1 - np.exp(-rates), rates, rtol=1e-5)


def test_an_open_top_group_takes_all_the_older_people():
    table = apc.datasets.liver_cancer(ages=(70, 85))
    ages = ["70-74", "75-79", "80-84", "85-89", "90+"]
    people = pd.DataFrame({"age": ages, "period": 2008, "exposure": 90_000})
    future = apc.forecast(table, 1, exposure=people)
    assert future.exposure.ravel().tolist() == [90_000, 90_000, 90_000, 180_000]
    assert future.totals().columns.name == "total, ages 70+"


def test_totals_need_populations_and_the_units_of_bare_rates(tables):
    with pytest.raises(apc.DataError, match="exposure="):
        apc.forecast(tables["testis"]).totals()
    people = pd.DataFrame({"age": tables["breast"].ages, "period": 2010, "exposure": 2e5})
    future = apc.forecast(tables["breast"], 1, exposure=people)
    with pytest.raises(apc.DataError, match="per=100_000"):
        future.totals()
    assert future.totals(per=1e5)["estimate"].item() == pytest.approx(2 * future.estimate.sum())
    drawn = future.plot(totals=True, per=1e5).lines[1].get_ydata()
    assert_allclose(drawn, 2 * future.estimate.sum())


def test_counts_with_no_population_have_totals_but_no_rates(past, people):
    rows = past.to_frame()[["age", "period", "events"]]
    table = apc.LexisTable.from_counts(rows, exposure=False)
    future = apc.forecast(table)
    expected = [*rows.groupby("period")["events"].sum(), *future.estimate.sum(axis=0)]
    assert_allclose(future.totals(past=True)["estimate"], expected)
    assert apc.backtest(table).scores.loc[("all ages", "walk"), "coverage"] == 1
    for refused in (future.standardised, lambda: apc.forecast(table, exposure=people)):
        with pytest.raises(apc.DataError, match="no population"):
            refused()


def test_plots_show_the_past_and_the_future_and_overlay(past, people, future):
    ax = future.plot(totals=True, label="damped")
    apc.forecast(past, exposure=people, damping=0).plot(ax=ax, totals=True, label="not", color="k")
    totals = future.totals(past=True)["estimate"]
    assert_allclose(ax.lines[0].get_ydata(), totals[:-2])
    assert_allclose(ax.lines[1].get_ydata(), totals[-3:])
    assert ax.lines[2].get_color() == "k"
    assert ax.get_legend_handles_labels()[1] == ["damped", "not"]
    assert "1988–92" in [tick.get_text() for tick in ax.get_xticklabels()]
    assert "WHO world standard, ages 15–64" in future.plot(standard="who").get_ylabel()


def test_rw2_gives_usable_totals_for_a_sparse_series_and_can_be_damped():
    rows = apc.datasets.liver_cancer("Iowa", "female", ages=(30, 84)).to_frame()
    table = apc.LexisTable.from_counts(rows, width=5, periods=(1973, 1997))
    posterior = apc.bayes.rw2(table, seed=1, quiet=True)
    free, damped = (posterior.forecast(exposure=rows, damping=d).totals().loc[2003] for d in (0, 1))
    assert free["lower"] < 183 < free["upper"] < 6 * free["lower"]  # 183 cases came
    assert damped["estimate"] < free["estimate"]
