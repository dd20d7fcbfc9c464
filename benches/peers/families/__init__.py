"""One module for each family of workloads, named as its runner and its cargo feature are."""

import importlib
import pkgutil

from peers.workload import Workload


def discover() -> list[tuple[str, Workload]]:
    """Every module's `WORKLOADS`, each with the name of its family."""
    return [
        (family.name, workload)
        for family in pkgutil.iter_modules(__path__)
        for workload in importlib.import_module(f"{__name__}.{family.name}").WORKLOADS
    ]
