"""One page that answers "why does my car not drive?"."""

import logging
from functools import partial
from pathlib import Path

import numpy as np

from iliar import files
from iliar.analysis.audit.findings import Evidence, Finding, find
from iliar.analysis.audit.page import Augmented, audit_page
from iliar.analysis.audit.survey import SURVEY, survey_part
from iliar.camera import jpeg
from iliar.config.data import AuditConfig
from iliar.control.policy import CONTRACT_SIZE_PX, Policy
from iliar.learning.selection import balance, select
from iliar.output_folder import output_folder
from iliar.recording.dataset import Dataset, open_dataset
from iliar.workflows.parallel import run_jobs

SAMPLE_COUNT = 4
FRAMES_PER_JOB = 4000

log = logging.getLogger(__name__)


def audit(config: AuditConfig) -> list[Finding]:
    with output_folder(config.out, ["report.html"], config.overwrite, "results/audit") as out:
        findings = _write_report(config, out.staging / "report.html")
    for finding in findings:
        log.info("- %s. %s %s", finding.title, finding.detail, finding.remedy)
    log.info("%s findings. Wrote %s", len(findings) or "No", out.path / "report.html")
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
    balanced = balance(selection.train, dataset.table.steering_rad.to_numpy(), config.data, rng)
    evidence = Evidence(
        dataset,
        survey,
        np.setdiff1d(np.arange(len(survey)), selection.excluded),
        selection.repeated,
        selection.off_line,
        selection.train,
        balanced,
        selection.validation,
        config.data.turn_rad,
        config.data.max_damaged_share,
        mirrors=config.augment.mirror_share > 0,
    )
    findings = find(evidence)
    samples = _augmented(dataset, balanced[~survey["broken"][balanced]][:SAMPLE_COUNT], config, rng)
    files.write_text(path, audit_page(evidence, findings, samples, config.resolved()))
    return findings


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
