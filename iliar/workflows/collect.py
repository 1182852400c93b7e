"""Record an expert's driving as chunks."""

import logging
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from iliar.component import Component
from iliar.config.schemas import TELEOP_TARGET, CollectConfig
from iliar.control.speed import SpeedProfile
from iliar.control.turning import warn_if_too_tight
from iliar.output_folder import output_folder
from iliar.recording.chunk import Sample
from iliar.recording.recorder import Recorder
from iliar.road.circuits import load_circuits
from iliar.road.generator import generate_road
from iliar.road.irregular import make_irregular, widen_corners
from iliar.road.path import Road
from iliar.sim.base import World
from iliar.sim.loop import drive
from iliar.sim.noise import SteeringNoise
from iliar.sim.recording import origin_of, step_geometry
from iliar.sim.scene import vary_mount
from iliar.vehicle.messages import DRIVE
from iliar.workflows.parallel import Report, run_jobs

# Seeds of the circuits that `circuit=random` draws. `random:N` below this is never among them.
FIRST_TRAINING_SEED = 10**9
RESULTS = ("episode_[0-9][0-9][0-9][0-9]*",)
MILD_APPEARANCE_SHARE = 0.5  # of the appearances, which vary by only a part of `variety`
# Of the drawn circuits: whose centre line strays from their middle; and, at full size, which wind,
# and whose corners widen.
LOPSIDED_SHARE, WINDING_SHARE, WIDE_CORNERS_SHARE = 0.4, 0.08, 0.55
SWAY_WHEELBASES, MAX_SWAY_SHARE = 0.9, 0.65  # the share is of the way to the nearer edge
MODEL_SWAY_WHEELBASES = 1.6  # a model car's track is wider for its length
# An episode on a drawn circuit starts before a place that is likelier in a corner.
MAX_LEAD_SHARE = 0.85  # of the episode's length
STRAIGHT_WEIGHT = 0.008  # what a straight counts as: a curvature, times the wheelbase

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Episode:
    """One unbroken drive, on one circuit."""

    number: int
    frames: int
    road: Road | None  # None draws a new circuit
    start_share: float | None  # of the way round; None draws it


def collect(config: CollectConfig, student: Component | None = None) -> Path:
    """With a `student`, it drives, and the expert only says what it would have done."""
    if by_hand := config.controller.target == TELEOP_TARGET:
        # A person has one window, and cannot follow a world that changes every second.
        unbroken = {"episode_frames": config.frames, "look_frames": config.frames}
        config = config.model_copy(update={"workers": 1, **unbroken})
    episodes = plan_episodes(config)
    with output_folder(config.out, RESULTS, config.overwrite, "data/collect", by_hand) as out:
        work = partial(record_episode, config, student, out.staging)
        departures = run_jobs(work, episodes, config.workers, "Collecting", config.frames, "frame")
    if sum(departures) and student is None:
        log.warning("The car left the road %d times; `iliar audit` shows where.", sum(departures))
    log.info("Wrote %d frames in %d recordings to %s", config.frames, len(episodes), out.path)
    return out.path


def plan_episodes(config: CollectConfig) -> list[Episode]:
    """Share the frames evenly among the circuits, and each circuit's episodes round its lap.

    Whatever is wrong with the simulator, circuits or controller shows here, before any writing.
    """
    config.check_sim()
    roads: list[Road | None] = [None]
    if config.circuit != "random":
        roads = [*load_circuits(config.circuit, config.vehicle)]
    first_road = roads[0] or generate_road(FIRST_TRAINING_SEED, config.vehicle.scale)
    config.build_controller(first_road).close()
    episodes: list[Episode] = []
    for index, road in enumerate(roads):
        if road is not None:
            warn_if_too_tight(road, config.vehicle)
        frames = len(range(index, config.frames, len(roads)))
        for first in range(0, frames, config.episode_frames):
            count = min(config.episode_frames, frames - first)
            episodes.append(Episode(len(episodes), count, road, first / frames if road else None))
    return episodes


def record_episode(
    config: CollectConfig, student: Component | None, out: Path, episode: Episode, report: Report
) -> int:
    """Returns the number of departures."""
    rng = np.random.default_rng([config.seed, episode.number])
    road_seed, noise_seed = rng.integers(2**31, size=2).tolist()
    road, lopsided = episode.road, episode.road is None and rng.random() < LOPSIDED_SHARE
    if road is None:
        road = _draw_road(config, FIRST_TRAINING_SEED + road_seed, lopsided, rng)
    task = config.build_task(road)
    line, lane_offset_m = task.road, config.driving.lane_offset_m
    start_m = _start_m(config, line, episode, rng)
    world = _random_appearance(config, road, lopsided, rng)
    profile = SpeedProfile(line, config.driving)
    expert = config.build_controller(road)
    driver, teacher = expert, None
    if student is not None:
        driver, teacher = student.build(config.build_task()), expert
    pushed = config.noise.lateral_mps2 > 0
    sways = pushed and driver.uses_road and rng.random() < config.sway_share
    sway_m = _sway_m(config, line) if sways else 0.0
    noise = SteeringNoise(config.noise, config.vehicle, config.driving.period_s, noise_seed, sway_m)
    details = {"start_m": start_m, "config": config.resolved()}
    origin = origin_of("collect", task, expert, pushed or student is not None, details)
    departures = 0
    with (
        closing(expert),
        config.build_sim(world) as sim,
        Recorder(out, f"episode_{episode.number:04d}", config.recorder, origin) as recorder,
    ):
        while recorder.frame_count < episode.frames:
            sim.place(world.on_centre_line(start_m, float(profile.at(start_m)), lane_offset_m))
            expert.reset()
            driver.reset()
            for step in drive(sim, driver, teacher=teacher, disturb=noise, start_m=start_m):
                departures += step.departed
                # A teacher that would back up gives steering that is wrong for going forward.
                if teacher is None or step.label.command.gear == DRIVE:
                    sample = Sample(step.telemetry().measurements, sim.frames())
                    recorder.add(sample, step.time_s, step_geometry(step, sim.world, origin))
                report(recorder.frame_count)
                if config.variety and recorder.frame_count % config.look_frames == 0:
                    sim.redecorate(_random_appearance(config, road, lopsided, rng))
                at_the_end = not road.closed and step.projection.progress_m >= line.length_m
                if at_the_end or recorder.frame_count == episode.frames:
                    break
            start_m = 0.0
    return departures


def _draw_road(config: CollectConfig, seed: int, lopsided: bool, rng: np.random.Generator) -> Road:
    scale, variety = config.vehicle.scale, config.variety
    is_varied = scale == 1 and variety > 0
    road = generate_road(seed, scale, is_varied and rng.random() < variety * WINDING_SHARE)
    road = make_irregular(road, variety, rng, lopsided)
    wide_corners = is_varied and rng.random() < variety * WIDE_CORNERS_SHARE
    return widen_corners(road, rng) if wide_corners else road


def _start_m(
    config: CollectConfig, line: Road, episode: Episode, rng: np.random.Generator
) -> float:
    if episode.start_share is not None or not config.variety:
        return line.length_m * (
            rng.random() if episode.start_share is None else episode.start_share
        )
    # Corners are rare, and hold most of a network's error.
    weights = np.abs(line.points.curvature_per_m) * config.vehicle.wheelbase_m + STRAIGHT_WEIGHT
    place_m = rng.choice(line.stations_m, p=weights / weights.sum())
    lead_s = rng.uniform(0, MAX_LEAD_SHARE) * episode.frames * config.driving.period_s
    return float(place_m - lead_s * config.driving.cruise_mps) % line.length_m


def _sway_m(config: CollectConfig, line: Road) -> float:
    room_m = min(line.points.left_width_m.min(), line.points.right_width_m.min())
    wheelbases = SWAY_WHEELBASES if config.vehicle.scale == 1 else MODEL_SWAY_WHEELBASES
    return min(wheelbases * config.vehicle.wheelbase_m, MAX_SWAY_SHARE * float(room_m))


def _random_appearance(
    config: CollectConfig, road: Road, lopsided: bool, rng: np.random.Generator
) -> World:
    # Appearances near the given one teach precision, and far ones teach what a road is.
    variety = min(rng.random() / MILD_APPEARANCE_SHARE, 1.0) * config.variety
    seed = int(rng.integers(2**31)) if config.variety else config.seed
    world = config.model_copy(update={"variety": variety}).build_world(road, seed)
    scene = world.scene
    if lopsided and not scene.centre_line_m:  # nothing else would show where its labels lie
        scene = scene.model_copy(update={"centre_line_m": config.scene.centre_line_m})
    return replace(world, scene=scene, rig=vary_mount(world.rig, variety, rng))
