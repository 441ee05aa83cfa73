import numpy as np
import pandas as pd
import pytest

import apc
from apc import DataError, LexisTable


def grid(ages=(20, 25, 30, 35), periods=(1980, 1985, 1990, 1995)):
    frame = pd.MultiIndex.from_product([ages, periods], names=["age", "period"]).to_frame(False)
    events = 10.0 + np.arange(len(frame)) ** 2 % 17
    return frame.assign(events=events, exposure=1000.0, rate=events / 1000)


def changed(column, value, row=5):
    frame = grid().astype({column: object})
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.concat([grid(), grid().iloc[[5]]]), "age 25, period 1985 is repeated"),
        (changed("rate", 0), "age 25, period 1985: a zero rate"),
        (changed("rate", -1), "age 25, period 1985: it cannot be negative"),
        (changed("rate", np.inf), "age 25, period 1985: it cannot be negative or infinite"),
        (changed("rate", "high"), "'rate' holds 'high' in row 5"),
        (changed("age", "young"), "'age' holds 'young' in row 5"),
        (changed("age", None), "'age' is empty in row 5"),
        (changed("period", 19850), "19850 mistyped"),
        (changed("period", 1986), "uneven"),
        (grid().drop(columns="rate"), "no column 'rate'"),
        (pd.concat([grid(), grid()["rate"]], axis=1), "2 columns named 'rate'"),
        (grid(ages=(20, 25, 30, 40)), "30 is followed by 40"),
        (
            grid(periods=(1980, 1981, 1982)),
            "5-year ages and 1-year periods.*at least 6 period groups in a row, and there are 3",
        ),
        (grid(ages=(20, 25)), "Too few age groups"),
        (grid(periods=(1980,)), "Too few period groups"),
        (grid().iloc[:0], "No rows"),
        (grid().assign(rate=np.nan), "Too few"),
        (grid(periods=("1980-84", "1985-89", "1990-94", "1995+")), r"open-ended.*1980, 1994"),
        (grid(ages=(0, 1, 5, 10, 15)), "uneven.*label each with its range"),
        (grid(ages=("20-24", "22-26", "30-34")), "overlap"),
        (grid().drop([1, 2, 3, 4, 8, 12]), "directions unidentified.*age 20 in period 1985"),
    ],
)
def test_bad_rates_are_refused_with_the_cause(frame, message):
    with pytest.raises(DataError, match=message):
        LexisTable.from_rates(frame)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (changed("events", -1), {}, "'events' is -1 at age 25, period 1985"),
        (changed("exposure", 0), {}, "events without any exposure"),
        (changed("events", 2000), {"likelihood": "binomial"}, "more events than trials"),
        (grid(periods=range(1980, 1997)), {"width": 5}, r"1995–1999 is incomplete.*1982, 1996"),
        (grid(), {"width": 7}, "does not fit"),
        (grid(), {"width": 0}, "at least one year"),
        (grid(), {"ages": (40, 20)}, "first and last year"),
    ],
)
def test_bad_counts_are_refused_with_the_cause(frame, options, message):
    with pytest.raises(DataError, match=message):
        LexisTable.from_counts(frame, **options)


@pytest.mark.parametrize(
    "ages", [("20-24", "25-29", "30-34", "35-39"), ("20-25", "25-30", "30-35", "35-40")]
)
def test_labels_give_the_same_table_as_lower_bounds(ages):
    labelled = LexisTable.from_rates(grid(ages=ages))
    pd.testing.assert_frame_equal(labelled.to_frame(), LexisTable.from_rates(grid()).to_frame())


def test_a_window_sets_aside_irregular_groups_and_their_bad_values():
    frame = grid(ages=("0", "1-4", "5-9", "10-14", "15-19", "20+"))
    frame.loc[0, "rate"] = 0
    table = LexisTable.from_rates(frame, ages=(5, 19))
    assert table.ages.tolist() == [5, 10, 15]
    assert "left out: 12" in repr(table)


def test_counts_are_summed_into_the_common_width():
    frame = grid(ages=("0", "1-4", "5-9", "10-14"), periods=range(1980, 1995))
    first = LexisTable.from_counts(frame, width=5).to_frame().iloc[0]
    parts = frame[frame["age"].isin(["0", "1-4"]) & (frame["period"] < 1985)]
    assert (first["events"], first["exposure"]) == (parts["events"].sum(), 10_000)


def test_a_group_with_a_missing_part_is_missing_and_reported():
    frame = grid(periods=range(1980, 2000))
    frame.loc[27, "events"] = np.nan
    table = LexisTable.from_counts(frame, width=5)
    assert np.isnan(table.wide().loc[25, 1985])
    assert "age 25–29, period 1985–1989" in repr(table)


def test_rates_are_averaged_over_years_but_never_over_ages():
    frame = grid(periods=range(1980, 1995))
    table = LexisTable.from_rates(frame, width=5)
    assert table.observed[20, 1980] == pytest.approx(frame["rate"][:5].mean())
    with pytest.raises(DataError, match="without their exposures"):
        LexisTable.from_rates(grid(ages=range(20, 35)), width=5)


def test_a_missing_corner_removes_its_cohort():
    table = LexisTable.from_rates(changed("rate", np.nan, row=3))
    assert table.cohorts.tolist() == [1945, 1950, 1955, 1960, 1965, 1970]
    assert table.summary()["missing cells"] == 1


def test_every_respondent_is_used_or_counted():
    gss, summary = apc.datasets.gss(), apc.datasets.party_strength().summary()
    outside = gss["age"].notna() & ~(gss["age"].between(20, 84) & gss["year"].between(1975, 2014))
    assert summary["left out, outside the window"] == outside.sum()
    assert summary["left out, missing a value"] == len(gss) - outside.sum() - 52_029


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"year": 19850}, {"periods": None}, "19850 mistyped"),
        ({"age": -9}, {"ages": None}, "negative"),
        ({"strength": np.inf}, {}, "'strength' holds inf"),
        ({"wtssps": -1}, {"weight": "wtssps"}, "'wtssps' holds -1"),
        ({}, {"likelihood": "binomial"}, "1 or 0"),
        ({}, {"ages": (20, 82)}, r"80–84 is incomplete.*\(20, 79\)"),
        ({}, {"ages": (120, 139)}, "No respondent"),
    ],
)
def test_bad_respondents_are_refused_with_the_cause(respondents, change, options, message):
    rows = respondents.astype({"age": float, "year": float, "strength": float})
    for column, value in change.items():
        rows.loc[rows.index[0], column] = value
    with pytest.raises(DataError, match=message):
        LexisTable.from_individuals(
            rows, outcome="strength", **({"ages": (20, 84), "periods": (1975, 2014)} | options)
        )


@pytest.mark.parametrize("width", [1, 2, 10])
def test_cells_hold_the_means_of_their_respondents_at_any_width(respondents, width):
    rows = respondents[respondents["age"] < 80]
    table = LexisTable.from_individuals(rows, outcome="strength", width=width, periods=(1975, 2014))
    groups = [(rows["age"] - 20) // width, (rows["year"] - 1975) // width]
    np.testing.assert_allclose(table.observed, rows.groupby(groups)["strength"].mean().to_numpy())


def test_a_label_stays_text_in_jupyter():
    html = LexisTable.from_rates(grid(), label="<script>x</script>")._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html


def test_a_table_cannot_be_changed_through_what_it_returns():
    table = LexisTable.from_rates(grid())
    with pytest.raises(ValueError, match="read-only"):
        table.ages[0] = 0
    frame = table.to_frame()
    frame.loc[0, "log_rate"] = 99
    assert table.to_frame().loc[0, "log_rate"] == pytest.approx(np.log(0.01))


def test_groups_with_no_values_at_the_edge_are_reported():
    frame = grid(ages=range(20, 45, 5))
    table = LexisTable.from_rates(frame.assign(rate=frame["rate"].where(frame["age"] > 25)))
    assert table.notes == ("Left out for having no usable cell: age 20–24, 25–29.",)


def test_mid_points_give_the_same_table_as_lower_bounds():
    frame = grid()
    table = LexisTable.from_rates(
        frame.assign(age=frame["age"] + 2.5, period=frame["period"] + 2.5)
    )
    pd.testing.assert_frame_equal(table.to_frame(), LexisTable.from_rates(frame).to_frame())
    assert "mid-points" in table.notes[0]


def test_intervals_from_pandas_cut_are_labels():
    frame, bins = grid(ages=range(20, 45, 5)), [20, 25, 30, 35, 40, np.inf]
    left, right = (frame.assign(age=pd.cut(frame["age"] + 1, bins, right=r)) for r in (False, True))
    assert LexisTable.from_rates(left, ages=(20, 39)).ages.tolist() == [20, 25, 30, 35]
    with pytest.raises(DataError, match="right=False"):
        LexisTable.from_rates(right)


@pytest.mark.parametrize("window", [(30, None), ("20", "60"), 30])
def test_a_window_needs_two_numbers(window):
    with pytest.raises(DataError, match="first and last year"):
        LexisTable.from_rates(grid(), ages=window)


def test_swapped_age_and_period_are_refused():
    with pytest.raises(DataError, match="swapped"):
        LexisTable.from_rates(grid(), age="period", period="age")


def test_a_window_that_reaches_past_the_respondents_is_noted_or_refused():
    gss, options = apc.datasets.gss(), {"outcome": "strength", "periods": (1970, 2024)}
    table = LexisTable.from_individuals(gss, ages=(20, 84), **options)
    assert table.notes == ("The period group 1970–1974 has data for only 3 of its 5 years.",)
    with pytest.raises(DataError, match="15–19 is incomplete"):
        LexisTable.from_individuals(gss, ages=(15, 84), **options)


def test_the_note_on_suppressed_counts_follows_a_selection():
    rows = [(a, p, a - 38, 1e4) for a in range(40, 65, 5) for p in range(2000, 2020, 5)]
    frame = pd.DataFrame(rows, columns=["age", "period", "events", "exposure"])
    frame["events"] = frame["events"].where(frame["events"] >= 10)
    table = apc.LexisTable.from_counts(frame, suppressed_below=10)
    assert "between 0 and 9: 8." in repr(table)
    assert "between 0 and 9: 4." in repr(table.select(ages=(45, 60)))
    assert "Suppressed" not in repr(table.select(ages=(50, 60)))


def test_a_stray_age_code_is_pointed_out():
    ages, years = np.meshgrid([*range(20, 40), 99], range(2000, 2020))
    frame = pd.DataFrame({"age": ages.ravel(), "year": years.ravel()})
    with pytest.raises(apc.DataError, match="from 20 to 95, and the empty cells include age 40"):
        apc.LexisTable.from_individuals(frame.assign(outcome=np.sin(frame.index)))


def test_both_remedies_for_a_short_last_period_work():
    rows, options = apc.datasets.gss().query("1980 <= year <= 2008"), {"outcome": "strength"}
    with pytest.raises(DataError, match=r"\(1984, 2008\).*\(1980, 2009\)"):
        LexisTable.from_individuals(rows, ages=(20, 84), **options)
    for periods in ((1984, 2008), (1980, 2009)):
        table = LexisTable.from_individuals(rows, ages=(20, 84), periods=periods, **options)
        assert table.periods[0] == periods[0]


@pytest.mark.parametrize(
    ("width", "born"), [((10, 1), "1940–50"), ((1, 5), "1949–54"), ((5, 5), "1950")]
)
def test_a_cohort_is_named_by_when_it_was_born(width, born):
    # Those aged 30–39 at some time in 1980 were born from 1940 to 1950.
    table = apc.known_effects(ages=(30, 59), periods=(1980, 1999), width=width).table
    assert table.group_label("cohort", 1980 - 30) == born
    ticks = apc.fit(table).effects(period=0).plot()[2].xaxis.get_major_formatter()
    assert width[0] == width[1] or ticks(1950, 0) == born


def test_answers_in_words_get_a_remedy_that_works():
    people = grid().rename(columns={"period": "year"}).assign(outcome=["Yes", "No"] * 8)
    with pytest.raises(DataError, match=r"'Yes' in row 0.*map\({'Yes': 1, 'No': 0}\)"):
        LexisTable.from_individuals(people)
    people["outcome"] = people["outcome"].map({"Yes": 1, "No": 0})
    assert LexisTable.from_individuals(people).observed.mean() == 0.5


def test_a_width_that_labelled_surveys_set_aside_is_noted():
    people = grid(periods=("1999-2000", "2001-2002", "2003-2006"))
    table = LexisTable.from_individuals(people, period="period", outcome="events", width=5)
    assert [str(span) for span in table.spans("period")] == ["1999–2000", "2001–2002", "2003–2006"]
    assert "Each labelled survey is one period" in " ".join(table.notes)


def test_a_period_with_one_years_data_spans_that_year():
    table = apc.datasets.homicide_arrests()
    assert [span.end for span in table.spans("period")] == [1996, 2001, 2006, 2011, 2016]
    assert table.step("period") == 5


def test_quarters_and_short_surveys_are_taken_once_the_periods_are_a_year_or_more():
    cells = pd.MultiIndex.from_product(
        [range(20, 30), np.arange(2000, 2006, 0.25)], names=["age", "period"]
    )
    cells = cells.to_frame(index=False).assign(events=1000, exposure=1e6)
    table = LexisTable.from_counts(cells, width=1)
    assert table.wide().shape == (10, 6) and (table.to_frame()["events"] == 4000).all()
    with pytest.raises(DataError, match=r"at least one year, not 0\.25"):
        LexisTable.from_counts(cells)
    surveys = pd.cut(cells["period"], [2000, 2002, 2002.5, 2003, 2003.5, 2006], right=False)
    people = cells.assign(year=surveys, outcome=np.sin(cells.index))
    assert LexisTable.from_individuals(people, width=None).summary()["respondents"] == len(cells)
