"""Whatever goes wrong on a cluster, a fit ends and leaves nothing behind."""

import _thread
import asyncio
import signal
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_array_equal

import fitwright as fw

SIZES = (500, 1000, 700, 800)
ENDLESS = {"n_estimators": 10**9, "max_leaves": 2}


def left_behind(client):
    def on_worker(dask_worker):
        import sys
        import traceback
        from contextlib import suppress
        from pathlib import Path

        found = [*dask_worker.handlers, *dask_worker.state.tasks, *dask_worker._comms.values()]
        for top in sys._current_frames().values():
            found += [f.f_globals.get("__name__") for f, _ in traceback.walk_stack(top)]
        for name in Path("/proc/self/task").glob("*/comm"):
            with suppress(OSError):
                found.append(name.read_text())
        return [*found, *getattr(sys.modules.get("fitwright._dask.member"), "_MEMBERS", ())]

    found = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    found += [one for own in client.run(on_worker, on_error="ignore").values() for one in own]
    return [one for one in found if "fitwright" in str(one)]


def until(holds):
    deadline = time.monotonic() + 60
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


@pytest.fixture(autouse=True)
def nothing_is_left_behind(client):
    yield
    assert until(lambda: not left_behind(client)), left_behind(client)


def at_exchange(client, worker, number, action):
    """Makes a worker do something in the midst of its next fit."""

    def patch():
        from fitwright._dask.member import Member

        usual, calls = Member.all_reduce, iter(range(number - 1))

        def all_reduce(self, words):
            if next(calls, None) is None:
                Member.all_reduce = usual
                action()
            usual(self, words)

        Member.all_reduce = all_reduce

    client.run(patch, workers=[worker])


def kill_at_exchange(client, worker, number):
    at_exchange(client, worker, number, lambda: signal.raise_signal(signal.SIGKILL))


def fetch_slowly(client):
    """Has an attempt end while its results wait to be fetched, as they do on a busy client."""
    usual = client._gather_remote

    async def slowly(*arguments):
        await asyncio.sleep(1)
        return await usual(*arguments)

    client._gather_remote = slowly


@pytest.mark.parametrize("victim", [0, 1], ids=["the root", "a leaf"])
@pytest.mark.kills_a_worker
def test_a_killed_worker_costs_time_and_not_the_result(victim, client, deal, sorted_rows):
    (x, y), workers = sorted_rows, sorted(client.nthreads())
    rows = deal(client, x, SIZES)
    kill_at_exchange(client, workers[victim], 60)
    fetch_slowly(client)
    model = fw.BoostRegressor(20).fit(rows, y)
    assert workers[victim] not in client.nthreads()
    assert_array_equal(model.predict(x), fw.BoostRegressor(20).fit(x, y).predict(x))


@pytest.mark.kills_a_worker
def test_a_spread_forest_outlives_a_worker(client, sorted_rows):
    (x, y), victim = sorted_rows, min(client.nthreads())
    kill_at_exchange(client, victim, 2)
    model = fw.ForestRegressor(4).fit(x, y, client=client)
    assert victim not in client.nthreads()
    assert_array_equal(model.predict(x), fw.ForestRegressor(4).fit(x, y).predict(x))


@pytest.mark.kills_a_worker
def test_rows_that_cannot_be_computed_again_are_an_error(client, sorted_rows):
    (x, y), workers = sorted_rows, sorted(client.nthreads())
    halves = [client.scatter(x[:1500], worker, hash=False) for worker in workers]
    rows = da.concatenate([da.from_delayed(half, (1500, 4), float) for half in halves])
    kill_at_exchange(client, workers[1], 30)
    with pytest.raises(CancelledError):
        fw.BoostRegressor(20).fit(rows, y)


def test_attempts_are_limited(client, deal, sorted_rows):
    def reset():
        raise fw._dask.member.InterruptionError("a link was reset")

    x, y = sorted_rows
    at_exchange(client, min(client.nthreads()), 30, reset)
    limit = dask.config.set({"distributed.scheduler.allowed-failures": 0})
    with limit, pytest.raises(RuntimeError, match="every attempt lost a worker"):
        fw.BoostRegressor(20).fit(deal(client, x, SIZES), y)


@pytest.mark.parametrize("case", ["no partitions", "empty partitions", "no weight"])
def test_a_worker_may_have_no_rows(case, client, deal, sorted_rows):
    (x, y), weights = sorted_rows, None
    if case == "no partitions":
        rows = deal(client, x, SIZES, workers=[max(client.nthreads())])
    elif case == "empty partitions":
        rows = deal(client, x, (1, 1000, 1, 1998))
        keep = ~np.isin(np.arange(len(x)), [0, 1001])
        rows, x, y = rows[da.from_array(keep, rows.chunks[:1])], x[keep], y[keep]
    else:
        rows, weights = deal(client, x, SIZES), np.repeat([0.0, 1, 0, 2], SIZES)
    model, due = (fw.BoostRegressor(3).fit(given, y, weights) for given in (rows, x))
    assert_array_equal(model.predict(x), due.predict(x))


def test_fits_at_once_share_workers_of_one_thread(client, deal, sorted_rows):
    (x, y), workers = sorted_rows, sorted(client.nthreads())
    # Each worker is the root of one fit and the leaf of the other.
    rows = [deal(client, x, SIZES, order) for order in (workers, workers[::-1])]

    def predictions(given, seed):
        booster = fw.BoostRegressor(20, subsample=0.5, random_state=seed)
        return booster.fit(given, y).predict(x)

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(predictions, rows * 2, range(4)))
    assert_array_equal(results, [predictions(x, seed) for seed in range(4)])


@pytest.mark.parametrize("row", [3, 600], ids=["the root", "a leaf"])
def test_bad_rows_on_one_worker_are_the_caller_s_error(row, client, deal, sorted_rows):
    x, y = sorted_rows[0], sorted_rows[1].copy()
    y[row] = np.inf
    with pytest.raises(ValueError, match=f"partition {row // 500}.*row {row % 500}") as caught:
        fw.BoostRegressor(**ENDLESS).fit(deal(client, x, SIZES), y)
    assert caught.value.row == row % 500


def test_a_panic_on_a_worker_is_an_error(client, deal, sorted_rows):
    def panic():
        raise type("PanicException", (BaseException,), {})("out of bounds")

    at_exchange(client, max(client.nthreads()), 40, panic)
    with pytest.raises(RuntimeError, match="out of bounds"):
        fw.BoostRegressor(**ENDLESS).fit(deal(client, sorted_rows[0], SIZES), sorted_rows[1])


def test_an_error_in_mid_fit_is_not_taken_for_a_lost_worker(client, deal, sorted_rows):
    at_exchange(client, max(client.nthreads()), 40, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fw.BoostRegressor(**ENDLESS).fit(deal(client, sorted_rows[0], SIZES), sorted_rows[1])


@pytest.mark.parametrize("scheduler", ["cluster", "threads"])
def test_ctrl_c_stops_every_worker(scheduler, client, sorted_rows, deal):
    def press_ctrl_c(stage, *_):
        if stage == "rounds" and not seen:
            seen.append(left_behind(client))
            _thread.interrupt_main()

    # A process that a shell starts in the background ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    (x, y), seen = sorted_rows, []
    rows = deal(client, x, SIZES) if scheduler == "cluster" else da.from_array(x, (SIZES, 4))
    model = fw.BoostRegressor(**ENDLESS, verbose=press_ctrl_c)
    chosen = dask.config.set(scheduler=client.get if scheduler == "cluster" else scheduler)
    with chosen, pytest.raises(KeyboardInterrupt) as caught:
        model.fit(rows, y)
    assert bool(seen[0]) == (scheduler == "cluster") and not hasattr(model, "n_features_in_")
    # A notebook keeps the traceback, and with it every future of the fit.
    assert until(lambda: not left_behind(client)) and caught.tb


def test_a_fit_ends_with_its_client(client, sorted_rows):
    x, y = sorted_rows
    with Client(client.scheduler.address, set_as_default=False) as other:
        model = fw.BoostRegressor(**ENDLESS, verbose=lambda *_: other.close())
        with pytest.raises(RuntimeError, match="client is closed"):
            model.fit(da.from_array(x, (SIZES, 4)), y, client=other)


def test_a_fit_has_the_threads_of_its_worker(start_cluster, sorted_rows):
    from pathlib import Path

    def count(*_):
        names = [name.read_text() for name in Path("/proc/self/task").glob("*/comm")]
        raise LookupError(names.count("fitwright-dask\n"))

    with start_cluster(n_workers=1, processes=False, protocol="tcp", threads_per_worker=3) as one:
        model = fw.BoostRegressor(**ENDLESS, verbose=count)
        with pytest.raises(LookupError, match="3"):
            model.fit(da.from_array(sorted_rows[0]), sorted_rows[1], client=one)
