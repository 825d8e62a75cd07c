"""The published tables."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import fuzzycore as fz
from fuzzycore import doe
from fuzzycore.doe import tables

RUNS, FACTORS = doe.paper_runs(), ["x1", "x2", "x3"]
TABLE_2 = """
    .75 .88 1.12 1.25 .71 .75 .93 1.06 .59 .57 .75 .94 .26 .22 .46 .75
    .88 1.11 1.41 1.54 .75 .88 1.12 1.25 .57 .64 .88 1.07 .22 .29 .59 .88
    1.12 1.41 1.71 1.78 .93 1.12 1.36 1.43 .75 .88 1.12 1.25 .46 .59 .89 1.12
    1.25 1.54 1.78 1.74 1.06 1.25 1.43 1.41 .94 1.07 1.25 1.29 .75 .88 1.12 1.25"""
TABLE_3 = """
    .95 .68 1.54 1.06 .99 .77 1.06 1 .98 .55 .84 1 .83 -.7 .16 .94
    .97 1.04 2.09 1.21 .98 .8 1.33 1.02 .96 .4 .92 1 .7 -.64 .4 .94
    1.06 1.6 2.64 1.3 1 1.08 1.6 1.04 .98 .67 1.2 1.02 .79 -.09 .96 1.03
    1.06 1.84 2.7 1.17 1 1.16 1.45 1.02 1 .94 1.23 1.01 .94 .46 1.32 1.05"""
TABLE_4 = [0.9949, 0.2684, -0.3436, 0.2469, 0.0002, 0.0355, -0.0271, 0.0245, -0.0316, 0.0199]
TABLE_5 = [0.9831, 0.2065, -0.4628, 0.0979, 0.1816, 0.0723, -0.0753, 0.1000, -0.1776, 0.0226]
SIGMAS = np.array([[0.98975, 0.94106], [1.4900, 1.6019], [0.90735, 0.84611]])
CENTRES = np.array([[-0.88958, 1.0059], [-0.1477, 0.6995], [-0.94945, 1.0282]])
TABLE_7 = [2.3719, 3.03, -1.5969, -1.3203, 2.797, 3.6319, -0.83758, -0.38687]


def part(response, split):
    runs = RUNS[RUNS["split"] == split]
    return runs[FACTORS].to_numpy(), runs[response].to_numpy()


def validation_mse(model, response):
    X, y = part(response, "validation")
    model.fit(*part(response, "train"), X, y)
    found = np.mean((model.predict(X) - y) ** 2)
    assert model.validation_mse_ == pytest.approx(found)
    return found


def test_tables_2_and_3():
    assert RUNS["f1"].tolist() == list(map(float, TABLE_2.split()))
    assert RUNS["f2"].tolist() == list(map(float, TABLE_3.split()))


def test_the_runs_and_their_split_match_the_transcription(shared):
    pd.testing.assert_frame_equal(RUNS, pd.read_csv(shared / "data" / "doe_factorial.csv"))


def test_tables_4_and_5():
    found = tables.surfaces()
    np.testing.assert_allclose(found[:10].T, [TABLE_4, TABLE_5], atol=1e-9)
    summaries = [[0.078, 0.961, 0.951], [0.374, 0.577, 0.465]]
    np.testing.assert_allclose(found[10:].T, summaries, atol=5.1e-4)


def test_training_arrives_at_tables_6_and_7():
    sets, rules = tables.grid_system()
    np.testing.assert_allclose(sets.T, [SIGMAS.ravel(), CENTRES.ravel()], atol=2e-4)
    np.testing.assert_allclose(rules["f1"], TABLE_7, atol=3e-4)


def test_the_outputs_of_the_system_in_tables_6_and_7():
    X, rules = RUNS[FACTORS].to_numpy(), np.array(list(product([0, 1], repeat=3)))
    centres, sigmas = CENTRES[np.arange(3), rules], SIGMAS[np.arange(3), rules]
    firing = np.exp(-0.5 * ((X[:, None] - centres) / sigmas) ** 2).prod(axis=2)
    published = firing @ TABLE_7 / firing.sum(axis=1)
    np.testing.assert_allclose(
        fz.FuzzySystem.gaussian(centres, sigmas, TABLE_7).predict(X), published
    )
    trained = doe.GridAnfis().fit(*part("f1", "train"), *part("f1", "train"))
    np.testing.assert_allclose(trained.predict(X), published, atol=2e-4)


@pytest.mark.parametrize(("response", "k", "divisor", "epochs", "published"), tables.PUBLISHED)
def test_tables_8_and_9(response, k, divisor, epochs, published):
    model = doe.FactorialAnfis(k, divisor, epochs)
    assert validation_mse(model, response) == pytest.approx(published, rel=0.003)
    assert (model.best_epoch_, model.system_.n_rules, len(model.system_.sets)) == (epochs, 44, 12)


@pytest.mark.parametrize(("response", "published"), [("f1", 8.802e-5), ("f2", 9.137e-3)])
def test_the_search_betters_the_published_error(response, published):
    assert validation_mse(doe.FactorialAnfis(), response) < published


def test_the_papers_r2_is_the_squared_correlation():
    models = {"anfis": doe.FactorialAnfis(0.87, 1.66, 46)}
    (X_val, y_val), (X_test, y_test) = part("f2", "validation"), part("f2", "test")
    table = doe.rank(
        *part("f2", "train"), models, X_val=X_val, y_val=y_val, X_test=X_test, y_test=y_test
    ).table
    assert table["squared_correlation"]["anfis"] == pytest.approx(0.9773, abs=2e-4)
    assert table["r2"]["anfis"] == pytest.approx(0.900, abs=1e-3)
