"""Tests of the installed wheel; python/test builds it and runs them."""

import os
import pickle
import signal
import subprocess
import threading
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

import tarn
from tarn.sklearn import Classifier, Regressor

SMALL = {"factory": "classic_esn", "set": {"reservoir_size": 40}}


def wave(rows, start=0):
    return 5 + np.sin(0.3 * np.arange(start, start + rows))


def test_a_frame_keeps_its_ids_and_its_zone_across_a_change_of_clocks():
    times = pd.date_range("2024-03-14", periods=424, freq="60min", tz="Europe/Berlin")
    frame = pd.concat(pd.DataFrame({"shop": shop, "when": times[:400], "a, b": wave(400)}) for shop in ("007", "=x", "NA"))
    result = tarn.forecast(frame, horizon=24, id="shop", columns="a, b", level=[80, 95], **SMALL)
    assert list(result["shop"].unique()) == ["007", "=x", "NA"]
    assert [str(t) for t in result["when"][:24]] == [str(t) for t in times[400:]]
    assert np.allclose(result["a, b"][:24], wave(24, 400), atol=0.01)
    assert list(result)[-1] == "a, b_hi95"


def test_numbers_held_as_objects_come_back_as_numbers():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300), "y": [Decimal(f"{v:.6f}") for v in wave(300)]})
    assert tarn.forecast(frame, horizon=3, **SMALL)["y"].to_numpy() == pytest.approx(wave(3, 300), abs=0.01)


INDEXES = [
    pd.date_range("2000-01-01", periods=303, freq="MS"),
    pd.date_range("2023-06-04", periods=303, tz="Europe/Berlin"),  # the clocks change on the second day ahead
    pd.period_range("1950Q1", periods=303, freq="Q"),
]


@pytest.mark.parametrize("index", INDEXES)
def test_a_series_is_continued_on_its_index(index):
    result = tarn.forecast(pd.Series(wave(300), index[:300]), horizon=3, **SMALL)
    assert list(result.index) == list(index[300:])
    assert np.allclose(result["y"], wave(3, 300), atol=0.01)


def test_a_model_gives_the_same_for_arrays_and_frames_and_after_saving(tmp_path):
    values = np.c_[wave(300), wave(300, 4)]
    model = tarn.fit(values, **SMALL)
    want = model.forecast(values, 5)
    assert want.shape == (5, 2)
    for again in (tarn.load(model.save(tmp_path / "m.tarn")), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(again.forecast(pd.DataFrame(values), 5)[["x1", "x2"]], want)
    assert np.allclose(model.update(values).forecast(values, 5), want, atol=1e-3)
    plain = tarn.fit(values, no_intervals=True, **SMALL)
    assert np.array_equal(plain.forecast(values, 5), want)
    with pytest.raises(tarn.TarnError, match="no prediction intervals"):
        plain.forecast(values, 5, level=95)
    assert "reservoir" in model._repr_svg_()
    assert model.inspect()["nodes"]

    states, estimates = model.states(values), model.predict(values)
    assert states.shape == (300, 40) and np.isnan(states[0]).all()
    features = np.c_[states[1:], values[:-1], np.ones(299)]
    assert np.allclose(features @ np.linalg.lstsq(features, estimates[1:], rcond=None)[0], estimates[1:], atol=1e-8)


def test_future_drivers_are_a_frame():
    price = np.random.default_rng(1).uniform(1, 2, 303)
    frame = pd.DataFrame({"price": price, "sales": 10 - 3 * price}, index=pd.date_range("2024-01-01", periods=303, name="day"))
    result = tarn.forecast(frame[:300], horizon=3, drivers="price", future=frame[["price"]][300:], effort="quick")
    assert np.allclose(result["sales"], frame["sales"][300:], atol=0.05)


def test_sweep_backtest_and_detect(tmp_path):
    trials = tarn.sweep(wave(300), {"spectral_radius": [0.3, 0.9]}, tmp_path / "study", horizon=5, **SMALL)
    assert sorted(trials["spectral_radius"]) == [0.3, 0.9]
    assert tarn.backtest(wave(300), 5, **SMALL)["mae"][0] < 0.01
    flow = pd.Series(wave(600))
    flow[400] += 3
    assert tarn.detect(flow)["anomaly"].to_numpy().nonzero()[0].tolist() == [400]


def test_errors_have_the_commands_message(tmp_path):
    with pytest.raises(tarn.UsageError, match="^unknown flag: --horizn$"):
        tarn.fit(wave(50), horizn=3)
    with pytest.raises(tarn.TarnError, match='^line 3, column "y"'):
        tarn.forecast(pd.DataFrame({"y": [1, "2..", 3, 4, 5]}), horizon=1)
    with pytest.raises(tarn.TarnError, match="none.tarn"):
        tarn.load(tmp_path / "none.tarn")


def test_an_interrupt_ends_the_child(monkeypatch):
    children, popen = [], subprocess.Popen

    def start(*args, **options):
        children.append(popen(*args, **options))
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        tarn.fit(wave(1_000_000), factory="classic_esn", set={"reservoir_size": 2000})
    signal.signal(signal.SIGINT, handler)
    assert children[0].returncode in (130, -signal.SIGTERM)


def test_the_regressor_works_in_a_search():
    u = np.random.default_rng(2).uniform(-1, 1, (900, 1))
    y = np.roll(u[:, 0], 2)
    settings = [{"reservoir_size": 40, "spectral_radius": radius} for radius in (0, 0.7)]
    search = GridSearchCV(Regressor("classic_esn"), {"settings": settings}, cv=TimeSeriesSplit(2)).fit(u, y)
    assert search.best_params_["settings"]["spectral_radius"] == 0.7
    assert search.predict(u).shape == (900,) and search.score(u, y) > 0.95


def test_the_classifier_keeps_the_labels_and_takes_ragged_sequences():
    random = np.random.default_rng(3)
    labels = np.arange(48) % 12 * 10
    sequences = [np.eye(12)[label // 10] + random.normal(0, 0.1, (random.integers(10, 20), 12)) for label in labels]
    model = Classifier("classifier", {"reservoir_size": 60}).fit(sequences[:36], labels[:36])
    assert model.score(sequences[36:], labels[36:]) > 0.9
    assert np.allclose(model.predict_proba(sequences[:2]).sum(axis=1), 1)
