"""Running the library over the partitions of a collection, on a cluster or one at a time."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from dask import config, threaded
from dask.base import get_scheduler
from dask.core import flatten
from dask.optimization import cull
from dask.system import CPU_COUNT
from dask.task_spec import Task, TaskRef

from .. import _fitwright, _inputs
from .._inputs import Array, Data
from .._threads import Job
from . import blocks, survey

# How many surveys one task merges.
_FAN_IN = 16


@dataclass(frozen=True)
class Layout:
    """What is true of all partitions together."""

    # The arguments that follow `X` in each partition.
    names: list[str]
    n_rows: int
    classes: Array | None
    classes_are_text: bool
    target: str | None
    schema: _fitwright.Schema | None
    bare_numbers: bool
    has_missing: bool

    def data(self, x: Any, *values: Any) -> Data | None:
        """A partition as the library reads it, unless it has no rows or no weight."""
        columns = dict(zip(self.names, values, strict=True))
        blocks.check_lengths(x, columns)
        if not (x.shape[0] and np.any(columns.get("sample_weight", 1))):
            return None
        rows = _inputs.partition_rows(x, self.bare_numbers)
        data, own = _inputs.labelled(rows, self.classes is not None, **columns)
        if self.classes is not None and own is not None:
            data.codes = np.searchsorted(self.classes, own).astype(np.uint32)[data.codes]
            data.classes = [_inputs.label_name(label) for label in self.classes]
        return data


@dataclass(frozen=True)
class Share:
    """One worker's partitions, as the extension module reads them."""

    layout: Layout
    positions: list[int]
    # Gives the parts of the partition at a place in `positions`.
    parts: Callable[[int], Any]
    is_in_memory: bool

    def load(self, place: int) -> Data | None:
        return self.layout.data(*self.parts(place))


def run(
    work: Callable[..., Any],
    x: Any,
    columns: dict[str, Any],
    classifies: bool,
    client: Any,
    job: Job,
    bare_numbers: bool | None = None,
) -> tuple[Any, Array | None]:
    """What `work(share, job, member)` gives, and the classes. `columns` go with the rows of `x`.

    A fitted model knows how to read the columns, and says whether it takes `bare_numbers`.
    """
    target = _inputs.name_of(y) if not hasattr(y := columns.get("y"), "chunks") else None
    x = blocks.whole_rows(x)
    columns = blocks.beside(x, columns)
    # The graph is not optimized, so that a shuffle is made once for the rows and their targets.
    collections, graph = [x, *columns.values()], {}
    for collection in collections:
        graph.update(collection.__dask_graph__())
    by_collection = [flatten(collection.__dask_keys__()) for collection in collections]
    keys = [list(parts) for parts in zip(*by_collection, strict=True)]
    last = _add_survey(graph, keys, classifies, of_columns=bare_numbers is None)

    def layout(found: survey.Survey) -> Layout:
        if not found.n_rows:
            raise ValueError("the data has 0 rows")
        classes = found.labels[0] if found.labels else None
        are_text = classes is not None and isinstance(classes[0], str)
        return Layout(
            list(columns),
            found.n_rows,
            classes,
            are_text,
            target,
            found.schema(),
            found.is_bare if bare_numbers is None else bare_numbers,
            found.has_missing,
        )

    get: Any = get_scheduler(collections=[x]) if client is None else None
    if hasattr(owner := getattr(get, "__self__", None), "who_has"):
        client = owner
    if client is None:
        with _threads_of_one_fit(get) as get:
            whole, positions = layout(get(graph, last)), list(range(len(keys)))
            share = Share(
                whole, positions, lambda at: get(cull(graph, keys[at])[0], keys[at]), False
            )
            return work(share, job, None), whole.classes

    from . import cluster

    cluster.check_client(client)
    with ExitStack() as cleanup:
        found, partitions = client.get(graph, [last, keys], sync=False)
        for future in [found, *flatten(list(map(list, partitions)))]:
            cleanup.callback(future.release)
        whole = layout(found.result())
        on_worker = partial(_on_worker, work, whole)
        return cluster.on_holders(client, on_worker, partitions, job), whole.classes


@contextmanager
def _threads_of_one_fit(get: Any) -> Iterator[Any]:
    """Dask's threaded scheduler would keep a pool for ever for each Rust thread that calls it."""
    if get is not threaded.get or config.get("pool", None):
        yield get
        return
    with threaded.ContextAwareThreadPoolExecutor(
        config.get("num_workers", None) or CPU_COUNT
    ) as pool:
        yield partial(get, pool=pool)


def _add_survey(
    graph: dict[Any, Any], keys: list[list[Any]], classifies: bool, of_columns: bool
) -> Any:
    """Gives the key of the survey of all partitions. Each first task reads one part, in place."""
    name = f"fitwright-survey-{uuid.uuid4().hex}"

    def add(function: Callable[..., survey.Survey], *inputs: Any) -> Any:
        key = (name, len(graph))
        graph[key] = Task(key, function, *map(TaskRef, inputs))
        return key

    level = [add(survey.of_columns if of_columns else survey.of_size, parts[0]) for parts in keys]
    level += [add(survey.of_labels, parts[1]) for parts in keys if classifies]
    while len(level) > 1:
        starts = range(0, len(level), _FAN_IN)
        level = [add(survey.merged, *level[start : start + _FAN_IN]) for start in starts]
    return level[0]


def _on_worker(
    work: Callable[..., Any], layout: Layout, positions: list[int], parts: list[Any], *rest: Any
) -> Any:
    return work(Share(layout, positions, parts.__getitem__, True), *rest)
