"""Tables with no grid: triangles, uneven bands and labelled surveys."""

import numpy as np
import pandas as pd
import pytest

import apc
from apc.tables.labels import Span

BANDS = ("0", "1-4", "5-14", "15-24", "25-64", "65-84", "85+")
CYCLES = ("1999-2000", "2001-2002", "2003-2004", "2005-2008")


def counts(ages=BANDS, periods=range(2000, 2008)):
    rows = [
        (a, p, 20 + 7 * i + j**2, 1e4) for i, a in enumerate(ages) for j, p in enumerate(periods)
    ]
    return pd.DataFrame(rows, columns=["age", "period", "events", "exposure"])


def triangles(size=15):
    rows = [
        (a, p, p - a - upper, 1 + upper, 100.0)
        for a in range(40, 40 + size)
        for p in range(2000, 2000 + size)
        for upper in (0, 1)
    ]
    return pd.DataFrame(rows, columns=["age", "period", "cohort", "events", "exposure"])


def survey(cycles=CYCLES):
    rng = np.random.default_rng(1)
    age, year = rng.integers(20, 81, 4000), rng.choice(cycles, 4000)
    return pd.DataFrame({"age": age, "year": year, "outcome": rng.normal(age / 50)})


def test_bands_lie_at_their_mean_ages_and_keep_their_names():
    table = apc.read_table(counts())
    assert not table.regular
    assert table.ages.tolist() == [0.5, 3, 10, 20, 45, 75, 89]
    assert [table.group_label("age", x) for x in table.ages] == [x.replace("-", "–") for x in BANDS]
    assert table.group_label("period", table.periods[0]) == "2000"
    assert table.select(ages=(1, 25)).ages.tolist() == [3, 10, 20, 45]
    assert table.notes[-1].startswith("The open group 85+ is placed at age 89, its mean under")


@pytest.mark.parametrize("top", [65, 75, 80, 85, 90])
def test_an_open_group_is_near_its_real_mean_age(top):
    rows = pd.read_csv(apc.datasets.path("danish_mortality"))
    age = rows["age"].str.rstrip("+").astype(int) + 0.5
    real = np.average(age, weights=rows["person_years"] * (age > top))
    assert Span(top, np.inf).mean == pytest.approx(real, abs=1.5)


def test_a_year_names_the_band_that_holds_it():
    effects = apc.fit(apc.read_table(counts())).effects(period=0)
    found = effects.contrast("age", 5, 25)["estimate"]
    assert found == pytest.approx(effects["age"][45] - effects["age"][10])
    with pytest.raises(apc.DataError, match="Two different age groups"):
        effects.fit.equate("age", 5, 7)
    with pytest.raises(apc.DataError, match="no cohort group 1800"):
        effects.contrast("cohort", 1800, 1950)


def test_uneven_bands_can_be_standardised():
    table, weights = apc.read_table(counts()), {0: 0.2, 1: 0.8, 5: 2, 15: 2, 25: 3, 65: 1, 85: 1}
    found = apc.standardised(table, weights)["estimate"].iloc[0]
    assert found == pytest.approx(np.average(table.wide().iloc[:, 0], weights=[*weights.values()]))


def test_years_in_no_band_are_noted():
    table = apc.LexisTable.from_counts(counts(("20-24", "25-28", "30-34", "35-39")))
    assert "No age group covers 29." in table.notes
    assert "Age groups of another width than the rest: 25–28." in table.notes


@pytest.mark.parametrize(
    ("label", "message"), [("10-24", "5–14 and 10–24 overlap"), ("teens", "'teens'")]
)
def test_bad_bands_are_named(label, message):
    for read in (apc.read_table, apc.LexisTable.from_counts):
        with pytest.raises(apc.DataError, match=message):
            read(counts([label if x == "15-24" else x for x in BANDS]))


def test_triangles_lie_at_their_centres_and_merge_into_larger_ones():
    table = apc.LexisTable.from_counts(triangles(), cohort="cohort", width=5)
    first = table.to_frame().iloc[[0, 3]]
    np.testing.assert_allclose(first["age"], [40 + 5 / 3, 40 + 10 / 3])
    np.testing.assert_allclose(first["period"], [2000 + 10 / 3, 2000 + 5 / 3])
    # The lower one has 15 small lower triangles and 10 upper ones.
    assert first["events"].tolist() == [35, 40] and (first["exposure"] == 2500).all()


def test_triangles_are_matched_across_two_tables():
    rows = triangles(4).assign(exposure=lambda x: 100.0 + x.index)
    events, people = rows.drop(columns="exposure"), rows.drop(columns="events")[::-1]
    joined = apc.read_table(events, exposure=people, cohort="cohort").to_frame()
    pd.testing.assert_frame_equal(joined, apc.read_table(rows, cohort="cohort").to_frame())


def test_a_cohort_that_is_no_triangle_is_named():
    rows = triangles(4)
    rows.loc[3, "cohort"] = 1950
    with pytest.raises(apc.DataError, match="'cohort' holds 1950 in row 3"):
        apc.LexisTable.from_counts(rows, cohort="cohort")
    with pytest.raises(apc.DataError, match="cohort='cohort'"):
        apc.read_table(triangles(4))


def test_surveys_keep_their_labels_and_a_top_code_is_an_open_group():
    table = apc.LexisTable.from_individuals(survey(), top_age=80)
    facts = table.summary()
    assert facts["period groups"] == "4, from 1999–2000 to 2005–08"
    assert facts["age groups"] == "13, from 20–24 to 80+"
    fitted = apc.fit(table).table
    assert fitted.periods.tolist() == [1999.5, 2001.5, 2003.5, 2006.5]
    assert fitted.ages[-2:].tolist() == [79, Span(80, np.inf).mean - 0.5]
    labelled = survey().astype({"age": str}).replace({"age": {"80": "80+"}})
    pd.testing.assert_frame_equal(apc.LexisTable.from_individuals(labelled).wide(), table.wide())


def test_surveys_of_one_length_form_a_grid():
    rows, options = survey(CYCLES[:3]), {"width": 2, "ages": (20, 79)}
    labelled = apc.fit(apc.LexisTable.from_individuals(rows, **options))
    rows["year"] = rows["year"].str[:4].astype(int)
    numbered = apc.fit(apc.LexisTable.from_individuals(rows, **options))
    assert labelled.table.regular
    pd.testing.assert_frame_equal(labelled.theta, numbered.theta)


def test_overlapping_surveys_are_named():
    with pytest.raises(apc.DataError, match="2005–2008 and 2007–2010 overlap"):
        apc.LexisTable.from_individuals(survey((*CYCLES, "2007-2010")), top_age=80)


NEED_A_GRID = {
    "intrinsic": apc.intrinsic,
    "lasso": apc.lasso_pca,
    "nakamura": apc.nakamura,
    "hierarchical": apc.hierarchical,
    "interaction": apc.interaction,
    "regressors": apc.regressors,
    "null vector": apc.design.null_vector,
    "linearised": apc.design.linearised,
    "forecast": lambda table: apc.forecast(table, 2),
    "backtest": lambda table: apc.backtest(table, 2),
    "walk": lambda table: apc.bayes.rw2(table),
    "simulation": lambda table: apc.simulate_rates(apc.fit(table).effects(period=0), 0.1),
}


@pytest.mark.parametrize("method", NEED_A_GRID)
def test_a_method_that_needs_a_grid_says_so(method):
    with pytest.raises(apc.DataError, match=r"needs a grid.*width="):
        NEED_A_GRID[method](apc.read_table(counts()))


def test_a_survey_shorter_than_a_year_keeps_its_own_name():
    table = apc.LexisTable.from_individuals(survey((*CYCLES, "[2009, 2009.2)")), top_age=80)
    assert [table.group_label("period", x) for x in table.periods[-2:]] == ["2005–08", "2009"]
