import numpy as np
import pytest

from apc import design


@pytest.mark.parametrize("coding", design.CODINGS)
@pytest.mark.parametrize("cohorts", [None, (1905, 1975)])
def test_the_null_vector_is_the_only_lost_direction(tables, coding, cohorts):
    table = tables["breast"].select(cohorts=cohorts)
    _, singular, right = np.linalg.svd(design.classical(table, coding))
    assert (singular < 1e-10).sum() == 1
    assert abs(right[-1] @ design.null_vector(table, coding)) == pytest.approx(1)


def test_the_three_codings_of_one_row(tables):
    def ages_of_last_cell(coding):
        return design.classical(tables["homicide"], coding).filter(like="age").iloc[-1].tolist()

    assert ages_of_last_cell("last") == [-1] * 9
    assert ages_of_last_cell("first") == ages_of_last_cell("reference") == [0] * 8 + [1]


def test_the_linear_columns_are_dependent_and_nothing_else_is(tables):
    matrix = design.linearised(tables["breast"])
    np.testing.assert_allclose(matrix["period"] - matrix["age"], matrix["cohort"])
    assert np.linalg.matrix_rank(matrix) == matrix.shape[1] - 1


def test_polynomials_match_the_classical_table_for_five_levels():
    known = np.array([[-2, -1, 0, 1, 2], [2, -1, -2, -1, 2], [-1, 2, 0, -2, 1], [1, -4, 6, -4, 1]])
    expected = known.T / np.linalg.norm(known, axis=1)
    np.testing.assert_allclose(design.polynomials(np.arange(5))[:, 1:], expected, atol=1e-14)


def test_polynomials_keep_the_exact_recurrence_on_400_levels():
    n = 400
    basis, k = design.polynomials(1700 + np.arange(n)), np.arange(1, n)
    np.testing.assert_allclose(basis.T @ basis, np.eye(n), atol=1e-12)
    # The three-term recurrence of the discrete Chebyshev polynomials.
    neighbours = k / 2 * np.sqrt((n**2 - k**2) / (4 * k**2 - 1))
    jacobi = basis.T @ ((np.arange(n) - (n - 1) / 2)[:, None] * basis)
    np.testing.assert_allclose(jacobi, np.diag(neighbours, 1) + np.diag(neighbours, -1), atol=1e-9)
