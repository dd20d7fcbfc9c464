from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

# With no host, Dask looks up its route to an address outside.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "threads_per_worker": 1,
}


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def penguins_file(root):
    return root / "crates/datasets/data/penguins.csv"


@pytest.fixture
def penguins(penguins_file):
    return pd.read_csv(penguins_file)


@pytest.fixture(scope="session")
def start_cluster():
    """Gives a client of a new cluster on loopback. It is not the default one."""
    from distributed import Client, LocalCluster

    @contextmanager
    def start(**options):
        with (
            LocalCluster(**LOOPBACK | options) as cluster,
            Client(cluster, set_as_default=False) as client,
        ):
            yield client

    return start


@pytest.fixture(scope="session")
def two_processes(start_cluster):
    with start_cluster(n_workers=2) as client:
        yield client


@pytest.fixture
def client(request, start_cluster):
    """The default client for one test, which has two worker processes.

    A test that kills one gets a cluster of its own, since Dask does not always replace it.
    """
    from distributed import Client

    with ExitStack() as stack:
        if request.node.get_closest_marker("kills_a_worker"):
            owner = stack.enter_context(start_cluster(n_workers=2))
        else:
            owner = request.getfixturevalue("two_processes")
        yield stack.enter_context(Client(owner.cluster))


@pytest.fixture(scope="session")
def sorted_rows():
    """Rows in order of their strongest column, so that no partition is like the whole."""
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 4))
    x = x[np.argsort(x[:, 0])]
    return x, 3 * x[:, 0] + np.sin(2 * x[:, 1]) * x[:, 2] + random.normal(size=len(x))


@pytest.fixture(scope="session")
def deal():
    """Makes a Dask array whose chunks, of the given sizes, lie on the workers in turn."""
    import dask.array as da

    def deal(client, values, sizes, workers=None):
        workers, chunks = workers or sorted(client.nthreads()), []
        for at, part in enumerate(np.split(values, np.cumsum(sizes)[:-1])):
            # A task, unlike scattered data, can be run again elsewhere if its worker dies.
            where = {"workers": workers[at % len(workers)], "allow_other_workers": True}
            future = client.submit(np.copy, part, pure=False, **where)
            future.exception()
            chunks.append(da.from_delayed(future, part.shape, part.dtype))
        return da.concatenate(chunks)

    return deal
