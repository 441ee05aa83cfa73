"""Files whose labels or numbers do not mean what they seem to. Their figures are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import apc


@pytest.fixture(autouse=True)
def among_the_samples(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "samples")


def first(table):
    return pytest.approx(table.observed.iloc[0], rel=3e-4)


def wide(rows, values):
    return rows.pivot(index="Age", columns=rows.columns[1], values=values)


def test_part_of_a_year_is_not_a_year(follow):
    with pytest.raises(apc.DataError, match=r"'2023 \(provisional and partial\)'"):
        apc.read_table("s1-partial-year.csv")
    table = follow("periods", apc.read_table, "s1-partial-year.csv")
    drift = apc.net_drift(table).to_frame()["estimate"].iloc[0]
    assert (table.periods[-1], drift) == (2022, pytest.approx(1.88, abs=0.005))


@pytest.mark.parametrize(
    "label", ["2023 YTD", "2023 (partiel)", "First half 2023", "2023 (Jan-Jun)"]
)
def test_any_remark_on_one_period_stops_the_read(label):
    rows = pd.read_csv("s1-partial-year.csv")
    rows = rows.replace({"2022 (provisional)": "2022", "2023 (provisional and partial)": label})
    pair = {"path": wide(rows, "Deaths"), "exposure": wide(rows, "Population")}
    for keywords in ({"path": rows}, pair):
        with pytest.raises(apc.DataError, match=label[-3:-1]):
            apc.read_table(**keywords)
    with pytest.raises(apc.DataError, match=label[-3:-1]):
        apc.LexisTable.from_counts(rows, "Age", "Year", "Deaths", "Population")
    assert apc.read_table(rows, periods=(2015, 2022)).periods[-1] == 2022


def test_a_provisional_year_is_whole():
    rows = pd.read_csv("s1-partial-year.csv")
    rows["Year"] = rows["Year"].str.replace(" and partial", "")
    assert apc.read_table(rows).periods[-1] == 2023


def test_age_codes_are_asked_about(follow):
    table = follow("age_codes", apc.read_table, "s2-age-codes.csv")
    assert table.ages.tolist() == list(range(0, 90, 5))
    assert apc.fit(table).theta.loc["theta1", "estimate"] == pytest.approx(0.050, abs=5e-4)
    assert "Unknown groups left out: age 'Unknown'." in table.notes
    years = apc.read_table("s2-age-codes.csv", age_codes=False)
    assert years.ages.tolist() == list(range(1, 19))


def test_other_codes_are_not_taken_for_ci5s(follow):
    rows = pd.read_csv("s2-age-codes.csv")
    adults = follow("age_codes", apc.read_table, rows.query("7 <= age <= 17"))
    assert adults.ages[[0, -1]].tolist() == [30, 80]
    with pytest.raises(apc.DataError, match="Replace any other codes"):
        apc.read_table(rows.assign(age=rows["age"] - 1), age_codes=True)


def test_a_mean_population_is_multiplied_by_its_years():
    name = "s3-mean-annual-population.csv"
    as_it_is, rows = apc.read_table(name), pd.read_csv(name)
    assert first(as_it_is) == 726.3
    assert "taken as person-years" in as_it_is.notes[0]
    assert first(apc.read_table(name, mean_population=True)) == 145.3
    cases, people = wide(rows, "Cases"), wide(rows, "Population")
    assert first(apc.read_table(cases, exposure=people, mean_population=True)) == 145.3
    assert apc.read_table(rows.rename(columns={"Population": "Person-years"})).notes == ()


@pytest.mark.parametrize("per", [1000, 100_000])
def test_a_column_of_rates_shows_a_mean_population(follow, per):
    rows = pd.read_csv("s3-mean-annual-population.csv")
    rate = per * rows["Cases"] / rows["Population"]
    yearly = rows.assign(Rate=(rate / 5).round(1))
    assert first(follow("mean_population", apc.read_table, yearly)) == 145.3
    assert first(apc.read_table(yearly, mean_population=False)) == 726.3
    assert first(apc.read_table(rows.assign(Rate=rate.round(1)))) == 726.3


def test_years_of_birth_are_not_periods():
    with pytest.raises(apc.DataError, match="and not of birth"):
        apc.read_table("s4-by-cohort.csv")
    with pytest.raises(apc.DataError, match="year of birth plus age"):
        apc.read_table("s4-by-cohort.csv", period="Cohort")
    rows = pd.read_csv("s4-by-cohort.csv")
    across = rows.pivot(index="Age", columns="Cohort", values="Rate")
    for frame in (across, across.T):
        with pytest.raises(apc.DataError, match="holds years of birth"):
            apc.read_table(frame)
    table = apc.read_table(rows.assign(period=rows["Cohort"] + rows["Age"]))
    assert [*table.cohorts[[0, -1]], *table.periods[[0, -1]]] == [1950, 1957, 1972, 1986]


def test_a_corner_may_name_cohorts_but_a_mothers_age_does_not():
    across = pd.read_csv("s4-by-cohort.csv").pivot(index="Age", columns="Cohort", values="Rate")
    with pytest.raises(apc.DataError, match="holds years of birth"):
        apc.read_table(across.rename_axis(index="Age / Cohort", columns=None))
    births = across.rename_axis(index="Age at birth", columns="Year")
    for frame in (births, births.stack().to_frame("Rate")):
        assert apc.read_table(frame).periods[0] == 1950


def test_a_second_files_column_is_renamed():
    keywords = {"where": {"Sex": 1}}
    with pytest.raises(apc.DataError, match=r"'Inhabitants'.*rename the column to 'exposure'"):
        apc.read_table("a1-deaths.csv", exposure="a1-pop-other-name.csv", **keywords)
    people = pd.read_csv("a1-pop-other-name.csv").rename(columns={"Inhabitants": "exposure"})
    assert first(apc.read_table("a1-deaths.csv", exposure=people, **keywords)) == 146.874
    german = pd.read_csv("a1-deaths.csv").rename(columns={"Age": "Alter"})
    assert first(apc.read_table(german, age="Alter", exposure=people, **keywords)) == 146.874


@pytest.mark.parametrize("sex", [1, 1.0, "1"])
def test_a_code_is_the_same_with_a_decimal_point(sex):
    table = apc.read_table("a1-deaths.csv", exposure="a2-pop-float-codes.csv", where={"Sex": sex})
    assert first(table) == 146.874


def test_five_year_ages_need_six_years():
    with pytest.raises(apc.DataError, match="at least 6 period groups in a row, and there are 5"):
        apc.read_table("a3-five-years.csv")
    rows = pd.read_csv("a3-five-years.csv")
    one_more = rows.query("Year == 2022").assign(Year=2023)
    assert len(apc.read_table(pd.concat([rows, one_more])).periods) == 6


@pytest.mark.parametrize(
    ("name", "row"),
    [("a4-sex-under-age.csv", "2: Year | Male | Female"), ("a5-dated-blocks.csv", "4: 31.12.2000")],
)
def test_an_unknown_layout_is_shown_as_read(name, row):
    with pytest.raises(apc.DataError) as caught:
        apc.read_table(name)
    assert row in str(caught.value)
    assert "Age | Year | Deaths | Population" in str(caught.value)


def test_a_wide_table_of_fractions_need_not_be_rates(save):
    rows = pd.read_csv("a3-five-years.csv").replace(
        {"Year": {x: 5 * x - 8100 for x in range(2018, 2023)}}
    )
    people, deaths = wide(rows, "Population") + 0.5, wide(rows, "Deaths") / 7
    titled = save("Deaths by age\n" + deaths.to_csv())
    dated = save("Population per 1 January\n" + people.to_csv(), "dated")
    for source in (people, titled, dated, save(deaths.to_csv(), "Deaths_5x5")):
        with pytest.raises(apc.DataError, match="could be counts or rates"):
            apc.read_table(source)
    (note,) = apc.read_table(deaths).notes
    assert "taken as rates" in note and "exposure=" in note and "rate=True" in note
    assert apc.read_table(deaths, rate=True).notes == ()
    assert apc.read_table(save("Deaths per million\n" + people.to_csv())).kind == "rates"


def test_counts_with_no_population():
    rows = pd.read_csv("s3-mean-annual-population.csv").drop(columns="Population")
    with pytest.raises(apc.DataError, match="exposure=False"):
        apc.read_table(rows)
    for source in (rows, wide(rows, "Cases")):
        table = apc.read_table(source, exposure=False)
        np.testing.assert_allclose(table.wide(), wide(rows, "Cases"))
        assert "rate" not in f"{table}{table.to_frame()}{apc.fit(table)}"
