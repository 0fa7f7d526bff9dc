"""Folds, intervals, the domain and the quick fit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mixsheet.expressions.excel import to_bare_excel
from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import var
from mixsheet.learning.domain import fit_ranges, fit_spread
from mixsheet.learning.folds import count_groups, group_codes, grouped_folds, grouped_split
from mixsheet.learning.gaps import supported_spans
from mixsheet.learning.intervals import half_width
from mixsheet.learning.ridge import fit_ridge


def values_of(make_tree, rows):
    names = [f"x{index}" for index in range(rows.shape[1])]
    return evaluate(make_tree([var(name) for name in names]), dict(zip(names, rows.T, strict=True)))


@pytest.fixture
def lab168(shared):
    rows = np.loadtxt(shared / "data/marshall/lab168.csv", delimiter=",", skiprows=1)
    return rows[:, 1:-2], rows[:, -2], rows[:, 0]


@given(st.lists(st.integers(1, 200), min_size=3, max_size=30), st.integers(0, 99))
def test_no_group_is_divided_and_no_part_is_empty(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for parts, count in (
        (grouped_folds(groups, seed=seed), min(5, len(sizes))),
        (grouped_split(groups, seed), 3),
    ):
        assert set(parts) == set(range(count))
        assert len(set(zip(groups, parts, strict=True))) == len(sizes)


def test_split_is_seeded_and_70_15_15():
    groups = np.arange(300) // 3
    assert np.bincount(grouped_split(groups)).tolist() == [210, 45, 45]
    assert (grouped_split(groups, 1) == grouped_split(groups, 1)).all()
    assert (grouped_split(groups, 1) != grouped_split(groups, 2)).any()


def test_rows_of_a_matrix_are_labels():
    assert group_codes([[2, 1], [1, 2], [2, 1], [2, 2]]).tolist() == [0, 1, 0, 2]


def test_nine_groups_are_the_fewest_for_an_interval():
    assert half_width(np.arange(80), np.arange(80) // 10) is None
    assert half_width(-np.arange(1, 10), np.arange(9)) == 9
    assert half_width(np.arange(1, 100), np.arange(99)) == 90


def test_interval_covers_new_groups_when_replicates_share_their_error():
    rng = np.random.default_rng(0)
    groups = np.arange(120) // 8
    widths = np.array([half_width(rng.normal(size=15)[groups], groups) for _ in range(400)])
    assert 0.89 < np.mean(np.abs(rng.normal(size=(500, 1))) <= widths) < 0.95


def test_high_binder_with_high_voids_is_unusual_though_each_is_in_range(lab168):
    rows, _, mixes = lab168
    spread, ranges = fit_spread(rows, mixes), np.array(fit_ranges(rows, mixes))
    rich = rows[rows[:, 1] == 6.5][:1].copy()
    ps, _, _, gsb, gmm = rich[0, :5]
    vma = 100 - 0.955 * gmm * ps / gsb
    rich[0, [2, 5, 6, 7]] = 0.955 * gmm, 4.5, vma, 100 * (vma - 4.5) / vma
    assert ((ranges[:, 0] <= rich) & (rich <= ranges[:, 1])).all()
    assert spread.distance(rich) > spread.threshold
    assert (spread.distance(rows.round(2)) <= spread.threshold).mean() > 0.9
    assert tuple(ranges[1]) == (4.4, 6.6)


def test_a_gap_is_closed_only_where_the_model_strays_in_it():
    doses = np.repeat([0.5, 1.0, 1.5], 10)
    assert supported_spans(doses, lambda rows, x: -((x - 0.8) ** 2), 0.2) == [(0.45, 1.55)]
    spiked = supported_spans(doses, lambda rows, x: x + np.exp(-100 * (x - 1.25) ** 2), 0.4)
    assert spiked == [(0.475, 1.025), (1.5, 1.5)]


def test_distance_as_a_formula(lab168):
    rows, _, mixes = lab168
    spread = fit_spread(rows, mixes)
    assert values_of(spread.tree, rows) == pytest.approx(spread.distance(rows), abs=0.01)
    assert len(to_bare_excel(spread.tree([var("x")] * 13), {"x": "AB100"})) < 1000


def test_distance_of_a_few_inputs_is_mahalanobis():
    rows = np.random.default_rng(0).normal(size=(200, 3)) @ [[1, 2, 3], [0, 1, -2], [0, 0, 1]]
    spread = fit_spread(rows, np.arange(200))
    centred = rows - rows.mean(axis=0)
    expected = (centred @ np.linalg.inv(spread.covariance) * centred).sum(axis=1)
    assert spread.distance(rows) == pytest.approx(expected, rel=0.01)


def test_ridge_equals_scikit_learn_on_the_terms_it_chose(lab168, monkeypatch):
    rows, stability, mixes = lab168
    fit = fit_ridge(rows, stability, mixes)
    centred = rows - fit.centres
    terms = np.column_stack([rows, *(centred[:, i] * centred[:, j] for i, j in fit.pairs)])
    peer = make_pipeline(StandardScaler(), Ridge(fit.penalty * len(rows))).fit(terms, stability)
    assert len(fit.pairs) > 0
    assert values_of(fit.tree, rows) == pytest.approx(fit.predict(rows), rel=1e-8)
    assert fit.predict(rows) == pytest.approx(
        peer.predict(terms), abs=0.01 * np.std(peer.predict(terms) - stability)
    )
    monkeypatch.setattr("mixsheet.learning.ridge._ROUNDING_LOSS", 0)
    assert fit_ridge(rows, stability, mixes).predict(rows) == pytest.approx(peer.predict(terms), rel=1e-8)


def test_ridge_finds_the_products_that_matter_beside_a_constant_column():
    rng = np.random.default_rng(1)
    rows = np.column_stack([rng.uniform(1, 3, (150, 5)), np.full(150, 0.1)])
    fit = fit_ridge(
        rows, rows[:, 0] ** 2 + rows[:, 1] * rows[:, 2] + rng.normal(0, 0.02, 150), np.arange(150)
    )
    assert sorted(fit.pairs.tolist()) == [[0, 0], [1, 2]]
    assert fit.curvatures == pytest.approx([1, 1], abs=0.03)
    assert fit.slopes[5] == 0


@pytest.mark.parametrize("seed", range(30))
def test_groups_are_numbered_as_they_first_appear(seed):
    random = np.random.default_rng(seed)
    values = [[0, 1, 2, 7], [-3, 5, 10**12], [0.5, 0.0, np.nan, 2.0], ["a", "b", ""]][seed % 4]
    labels = random.choice(values, (random.integers(40), seed % 5))
    seen = {}
    expected = [seen.setdefault(tuple(map(str, row)), len(seen)) for row in labels]
    assert group_codes(labels).tolist() == expected
    assert count_groups(3 * np.array(expected, int)) == len(seen)
