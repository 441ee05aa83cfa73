import numpy as np
import pandas as pd
import pytest

import apc
from apc import datasets


def test_breast_cancer_has_the_corners_of_fus_table():
    wide = datasets.breast_cancer().wide()
    corners = wide.loc[[20, 80], [1980, 2005]].to_numpy()
    np.testing.assert_allclose(corners, [[0.1, 0.1], [141.1, 131.7]])


def test_homicide_rates_are_arrests_over_exposure():
    rows = pd.read_csv(datasets.path("homicide_arrest_rates"))
    expected = 1e5 * rows["arrests"] / rows["exposure"]
    np.testing.assert_allclose(rows["rate_per_100k"], expected, atol=0.0051)
    assert datasets.homicide_arrests().periods.tolist() == [1995, 2000, 2005, 2010, 2015]


def test_offending_rates_pool_five_years():
    assert datasets.homicide_offending().wide().loc[20, 1985] == pytest.approx(24.80, abs=0.005)


@pytest.mark.parametrize(
    ("load", "first_cell"),
    [
        (datasets.prostate_cancer, [50, 1935, 177, 301_000]),
        (datasets.testis_cancer, [15, 1943, 10, 773_812]),
    ],
)
def test_count_tables_start_as_they_do_in_r(load, first_cell):
    cells = load().to_frame()[["age", "period", "events", "exposure"]]
    np.testing.assert_allclose(cells.iloc[0], first_cell)


def test_danish_deaths_of_both_sexes_add_up_to_the_source():
    women, men = (datasets.danish_mortality(sex) for sex in ("female", "male"))
    both = pd.concat([women.to_frame(), men.to_frame()])
    assert (len(both), str(women.spans("age")[-1])) == (7800, "99+")
    assert both.query("period == 2012")["events"].sum() == pytest.approx(52_325)


def test_gss_strength_and_main_sample():
    survey = datasets.gss()
    assert (len(survey), survey["year"].min(), survey["year"].max()) == (75_699, 1972, 2024)
    sample = survey[survey["age"].between(20, 84) & survey["year"].between(1975, 2014)]
    counts = sample["strength"].value_counts().to_dict()
    assert counts == {0: 8_210, 1: 10_981, 2: 19_200, 3: 13_638}
    assert datasets.party_strength().summary()["respondents"] == 52_029


@pytest.mark.parametrize("name", ["breast_cancer", "prostate_cancer"])
def test_the_files_can_be_read_without_keywords(name):
    table = apc.read_table(datasets.path(f"{name}.csv"))
    pd.testing.assert_frame_equal(table.to_frame(), getattr(datasets, name)().to_frame())


def test_an_unknown_name_lists_the_data_sets():
    with pytest.raises(apc.DataError, match="testis_cancer"):
        datasets.path("skin_cancer")


def test_the_vocabulary_extract_has_whole_surveys_that_match_the_other_extract():
    scores, survey = datasets.vocabulary(), datasets.gss()
    assert (len(scores), scores["year"].nunique(), scores["words"].count()) == (28_867, 20, 27_519)
    for year in (1978, 1982, 1987):  # when everyone took the test
        ours, theirs = (rows[rows["year"] == year] for rows in (scores, survey))
        assert (len(ours), ours["female"].sum()) == (len(theirs), theirs["female"].sum())
        assert ours["age"].mean() == pytest.approx(theirs["age"].mean())
