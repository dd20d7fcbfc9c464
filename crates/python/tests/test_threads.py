"""The GIL, Ctrl-C, forks and limits on threads."""

import _thread
import multiprocessing
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import fitwright as fw

X = np.random.default_rng(0).normal(size=(5000, 8))
Y = X[:, 0] * X[:, 1]


def forest_predictions(n_jobs=None):
    model = fw.ForestRegressor(n_estimators=8, n_jobs=n_jobs).fit(X, Y)
    return [*model.predict(X[:1]), *model.predict(X[:300])]


def test_ctrl_c_from_another_thread_stops_an_endless_fit():
    """That thread can only run if the fit has released the GIL."""
    # A process that a shell starts in the background ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    model = fw.BoostRegressor(10**9, max_leaves=2)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert not hasattr(model, "n_features_in_")


def test_progress_is_reported():
    seen = []
    fw.BoostRegressor(30, verbose=lambda *progress: seen.append(progress)).fit(X, Y)
    assert seen[-1][:3] == ("rounds", 30, 30)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_child_fits_the_same_bits_on_any_threads():
    due = forest_predictions()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(forest_predictions, [None, 1, 3]).get(timeout=120) == [due] * 3


def test_threadpoolctl_sees_and_sets_the_limit():
    with threadpool_limits(1):
        assert [p["num_threads"] for p in threadpool_info() if p["user_api"] == "fitwright"] == [1]


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
@pytest.mark.parametrize(("limit", "n_jobs", "due"), [(1, None, 1), (5, None, 5), (1, 3, 3)])
def test_a_fit_starts_only_the_threads_allowed(limit, n_jobs, due):
    program = f"""
import os, fitwright, threadpoolctl
model = fitwright.TreeRegressor(n_jobs={n_jobs})
with threadpoolctl.threadpool_limits({limit}, "fitwright"):
    before = len(os.listdir("/proc/self/task"))
    model.fit([[0.0], [1.0]], [0.0, 1.0]).predict([[0.0]])
    print(len(os.listdir("/proc/self/task")) - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) == due


def test_ctrl_c_keeps_what_auto_has_done(capsys):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pressed = []

    def press_once(stage, done, total, loss):
        if stage == "candidates" and not pressed:
            pressed.append(done)
            _thread.interrupt_main()

    model = fw.AutoRegressor(seconds=float("inf"), verbose=press_once).fit(X, Y)
    assert "models so far" in capsys.readouterr().err
    assert model.predict(X).shape == Y.shape
