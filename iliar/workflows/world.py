"""Circuits as SDF files."""

import logging
import re
from pathlib import Path

from iliar.config.world_schema import WorldFileConfig
from iliar.errors import UserError
from iliar.road.circuits import load_circuits
from iliar.sim.gazebo.world import write_world
from iliar.workflows.folders import output_folder

log = logging.getLogger(__name__)


def write_worlds(config: WorldFileConfig) -> list[Path]:
    roads = load_circuits(config.circuit)
    names = [re.sub(r"[^\w-]", "_", road.name) + ".sdf" for road in roads]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"Two circuits would become {twice[0]}; write them to different folders.")
    out = output_folder(config, "results", "world", *names)
    paths = [out / name for name in names]
    if sources := {road.source for road in roads} & {path.resolve() for path in paths}:
        raise UserError(f"{sources.pop()} is the circuit being read; choose another out=.")
    for road, path in zip(roads, paths, strict=True):
        write_world(config.build_world(road, config.seed), path)
        log.info("Wrote %s", path)
    return paths
