"""Circuits as SDF files."""

import logging
import re
from pathlib import Path

from iliar.config.world_schema import WorldFileConfig
from iliar.errors import UserError
from iliar.output_folder import output_folder
from iliar.road.circuits import load_circuits
from iliar.sim.gazebo.world import meshes_folder, write_world

log = logging.getLogger(__name__)


def write_worlds(config: WorldFileConfig) -> list[Path]:
    roads = load_circuits(config.circuit, config.vehicle)
    names = [re.sub(r"[^\w-]", "_", road.name) + ".sdf" for road in roads]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"Two circuits would become {twice[0]}; write them to different folders.")
    results = [*names, *(meshes_folder(Path(name)).name for name in names)]
    with output_folder(config.out, results, config.overwrite, "results/world") as out:
        paths = [out.path / name for name in names]
        if sources := {road.source for road in roads} & {path.resolve() for path in paths}:
            raise UserError(f"{sources.pop()} is the circuit being read; choose another out=.")
        for road, name in zip(roads, names, strict=True):
            write_world(config.build_world(road, config.seed), out.staging / name)
    log.info("Wrote %s", ", ".join(map(str, paths)))
    return paths
