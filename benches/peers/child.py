"""One peer's process: `python -m peers.child WORKLOAD PEER REQUEST`."""

import importlib.metadata
import json
import sys
from pathlib import Path

from peers.families import discover
from peers.run import Run, save


def main(workload_name: str, peer_name: str, request: str) -> None:
    (workload,) = (workload for _, workload in discover() if workload.name == workload_name)
    (peer,) = (peer for peer in workload.peers if peer.name == peer_name)
    run = Run(**json.loads(request))
    save(Path(run.outputs), peer.work(run))
    versions = {package.name: package.version for package in importlib.metadata.distributions()}
    Path(run.outputs, "versions.json").write_text(json.dumps(versions, sort_keys=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
