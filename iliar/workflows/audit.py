"""One page that answers "why does my car not drive?"."""

import logging
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from iliar import files
from iliar.analysis.audit.calibration import calibrate
from iliar.analysis.audit.findings import Evidence, Finding, find
from iliar.analysis.audit.geometry_findings import geometry_findings
from iliar.analysis.audit.geometry_page import geometry_section
from iliar.analysis.audit.page import Augmented, audit_page
from iliar.analysis.audit.survey import SURVEY, survey_part
from iliar.camera import jpeg
from iliar.car_setup import CarSetup
from iliar.config.data import AuditConfig
from iliar.control.base import Task
from iliar.control.policy import CONTRACT_SIZE_PX, Policy
from iliar.learning.selection import balance, copied_rows, select
from iliar.output_folder import output_folder
from iliar.recording.dataset import Dataset, open_dataset
from iliar.recording.geometry import NO_CAR, read_geometry, why_no_path
from iliar.recording.sidecar import read_sidecar
from iliar.workflows.parallel import run_jobs
from iliar.workflows.recorded_world import with_stand_in_car

SAMPLE_COUNT = 4
FRAMES_PER_JOB = 4000

log = logging.getLogger(__name__)


def audit(config: AuditConfig) -> list[Finding]:
    with output_folder(config.out, ["report.html"], config.overwrite, "results/audit") as out:
        findings = _write_report(config, out.staging / "report.html")
    for finding in findings:
        log.info("- %s. %s %s", finding.title, finding.detail, finding.remedy)
    count = "1 finding" if len(findings) == 1 else f"{len(findings) or 'No'} findings"
    log.info("%s. Wrote %s", count, out.path / "report.html")
    return findings


def _write_report(config: AuditConfig, path: Path) -> list[Finding]:
    dataset = open_dataset(config.data.roots)
    selection = select(dataset, config.data)
    if config.model_path is not None:
        Policy(config.model_path)

    survey = _survey(dataset, config)
    dataset.damage += [
        dataset.damaged(r, "broken JPEG") for r in np.flatnonzero(survey["broken"]).tolist()
    ]
    rng = np.random.default_rng(config.seed)
    data = config.data.for_car(selection.setup)
    balanced = balance(selection.train, dataset.table.steering_rad.to_numpy(), data, rng)
    may_mirror = selection.setup is not None and (
        selection.setup.symmetric or bool(read_geometry(dataset).in_hindsight.any())
    )
    evidence = Evidence(
        dataset,
        survey,
        np.setdiff1d(np.arange(len(survey)), selection.excluded),
        selection.repeated,
        copied_rows(dataset, selection),
        selection.off_line,
        selection.train,
        balanced,
        selection.validation,
        data.turn_rad,
        config.data.max_damaged_share,
        mirrors=config.augment.mirror_share > 0 and (config.augment.mirror_any_line or may_mirror),
        warps=config.augment.warp_share > 0 and selection.setup is not None,
        no_path_because=why_no_path(dataset) if selection.setup else NO_CAR,
    )
    measured, geometry = _geometry(dataset, evidence.kept, config)
    findings = sorted([*measured, *find(evidence)], key=lambda finding: finding.level != "bad")
    samples = _augmented(dataset, balanced[~survey["broken"][balanced]][:SAMPLE_COUNT], config, rng)
    files.write_text(path, audit_page(evidence, findings, samples, geometry, config.resolved()))
    return findings


def _geometry(
    dataset: Dataset, rows: np.ndarray, config: AuditConfig
) -> tuple[list[Finding], dict[str, Any]]:
    """What the pictures' motion contradicts, and that part of the page."""
    if not len(rows):
        return [], {"paths": [], "table": None}
    # Each conversion has its own keys to mend, so only the commonest car is measured.
    chunks = dataset.table.chunk.to_numpy()[rows]
    counts: Counter[CarSetup | None] = Counter()
    for chunk, count in zip(*np.unique(chunks, return_counts=True), strict=True):
        counts[dataset.setups[chunk]] += count
    named = counts.most_common(1)[0][0]
    of_that_car = np.array([setup == named for setup in dataset.setups])[chunks]
    rows, first = rows[of_that_car], chunks[of_that_car][0]

    stand_in = Task(config.vehicle, config.driving, camera=config.camera).setup
    with_car = with_stand_in_car(dataset, stand_in)
    setup = with_car.setups[first]
    assert setup is not None
    found = calibrate(with_car, np.isin(np.arange(len(dataset.table)), rows), setup)
    sidecar = read_sidecar(dataset.chunks[first]) if named else None
    findings = [*geometry_findings(found, sidecar.origin if sidecar else None)] if found else []
    if named is None:  # the stand-in's figures are nobody's claim
        findings = [finding for finding in findings if finding.level == "bad"]
    return findings, geometry_section(dataset, rows, found)


def _survey(dataset: Dataset, config: AuditConfig) -> np.ndarray:
    count = len(dataset.table)
    if count == 0:
        return np.zeros(0, SURVEY)
    parts: list[list[tuple[Path, list[int]]]] = [
        [
            (dataset.chunks[chunk], offsets.tolist())
            for chunk, offsets in dataset.table[first : first + FRAMES_PER_JOB]
            .groupby("chunk")
            .offset
        ]
        for first in range(0, count, FRAMES_PER_JOB)
    ]
    work = partial(survey_part, config.model_path)
    return np.concatenate(run_jobs(work, parts, config.workers, "Looking", count, "frame"))


def _augmented(
    dataset: Dataset, rows: np.ndarray, config: AuditConfig, rng: np.random.Generator
) -> list[Augmented]:
    from iliar.learning.augment import preview

    samples = []
    for row in rows.tolist():
        frames = dataset.frames(row)
        views = [jpeg.decode(frame, CONTRACT_SIZE_PX) for frame in frames if frame]
        label_rad = float(dataset.table.steering_rad.iloc[row])
        samples.append((row, *preview(views, label_rad, config.augment, rng)))
    return samples
