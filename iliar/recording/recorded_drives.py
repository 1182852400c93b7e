"""What a dataset's sidecars say of the circuits and the simulated world that it comes from."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from iliar.errors import UserError
from iliar.recording.dataset import Dataset
from iliar.recording.sidecar import read_sidecar
from iliar.road.circuits import load_circuits
from iliar.road.path import Road

WORLD_GROUPS = ("vehicle", "camera", "driving", "scene")


class RecordedDrives(NamedTuple):
    circuit_keys: set[str]
    circuit_names: set[str]  # of the circuits whose geometry is unknown
    all_known: bool  # whether every chunk names its circuit
    config: dict[str, Any] | None  # `sim` and the WORLD_GROUPS behind most simulated frames

    def include(self, road: Road) -> bool:
        return road.key in self.circuit_keys or road.name in self.circuit_names


def recorded_drives(dataset: Dataset) -> RecordedDrives:
    keys, names, all_known = set(), set(), True
    files, frames = set[str](), Counter[str]()
    for chunk in dataset.chunks:
        sidecar = None
        with suppress(ValueError):  # the index has told of it
            sidecar = read_sidecar(chunk)
        if sidecar is None or "circuit" not in sidecar.origin.details:
            all_known = False
            continue
        details = sidecar.origin.details
        config = details["config"] if isinstance(details.get("config"), dict) else {}
        if "circuit_key" in details:
            keys.add(str(details["circuit_key"]))
        else:
            names.add(str(details["circuit"]))
            circuit = config.get("circuit", [])
            files.update(map(str, circuit if isinstance(circuit, list) else [circuit]))
        kept = {k: v for k, v in config.items() if k in (*WORLD_GROUPS, "sim") and type(v) is dict}
        if "sim" in kept:
            frames[json.dumps(kept, sort_keys=True)] += len(sidecar.time_s)
    # Version 1 sidecars have no key, but the files that they name may still be there.
    for name in files:
        with suppress(UserError, OSError):
            keys.update(road.key for road in load_circuits(name) if road.name in names)
    config = json.loads(frames.most_common(1)[0][0]) if frames else None
    return RecordedDrives(keys, names, all_known, config)
