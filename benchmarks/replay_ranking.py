"""Whether replay ranks networks as true driving does. Running it again resumes it.

    python -m benchmarks.replay_ranking FOLDER

Networks from poor to good learn from parts of one simulated log. Each then replays a log of other
circuits, and drives still others in the simulator, where a warp's artefacts cannot help it.
"""

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

import joblib
from scipy.stats import rankdata, spearmanr
from tabulate import tabulate

from benchmarks.own_recording import write_logs
from iliar.analysis.ranking import DRIVE_ORDER, REPLAY_ORDER
from iliar.config.compose import compose
from iliar.config.data import ConvertConfig
from iliar.config.schemas import EvaluateConfig
from iliar.config.score import ScoreConfig
from iliar.config.training import TrainConfig
from iliar.workflows.convert import convert
from iliar.workflows.evaluate import evaluate
from iliar.workflows.score import score
from iliar.workflows.train import train

MINUTES, WARP_SHARES = (1, 2, 4), (0.0, 0.5)
# Epochs, and whether each repeats a short drive, as by default. Without that, most are poor.
LENGTHS = ((1, False), (2, False), (4, False), (8, False), (4, True), (15, True))
TRAINED = range(1, max(MINUTES) + 2)  # with one more drive, on which every `val_loss` is measured
REPLAYED = range(11, 14)
DRIVEN = ("circuit=random:900000001-900000003", "laps=0.25", "camera=front_only")


def converted(folder: Path, seeds: range) -> Path:
    if not folder.exists():
        logs = folder.with_name(f"{folder.name}_logs")
        keys = write_logs(logs, seeds, False, [])
        convert(compose(ConvertConfig, [f"source='{logs}'", f"out='{folder}'", *keys]))
    return folder


def trial(
    folder: Path, minutes: int, length: tuple[int, bool], warp_share: float
) -> dict[str, Any]:
    epochs, repeats = length
    out = folder / f"{minutes}_min_{epochs}_{'full_' * repeats}epochs_warps_{warp_share}"
    unused = [f"converted_{number:04d}" for number in range(minutes, max(MINUTES))]
    words = [f"data.root='{folder}/train'", f"data.exclude=[{','.join(unused)}]"]
    words += [
        f"data.validation_recordings=[converted_{max(MINUTES):04d}]",
        f"trainer.max_epochs={epochs}",
    ]
    words += [f"augment.warp_share={warp_share}"]
    words += [] if repeats else ["augment.warp_epoch_frames=0"]
    words += ["closing_drive=none", "tracking.enabled=false", f"out='{out}/run'"]
    run = train(compose(TrainConfig, words))

    def scores(command: Any, schema: Any, *words: str) -> dict[str, Any]:
        metrics = out / schema.name / "metrics.json"
        if not metrics.exists():
            own = ["report=false", "workers=1", f"out='{metrics.parent}'"]
            # One that stopped when unsure would hide how badly it steers.
            command(compose(schema, [*words, *own, "controller.use_confidence=false"]))
        return json.loads(metrics.read_text())

    replay = scores(score, ScoreConfig, f"model_path='{run.model}'", f"data.root='{folder}/other'")
    drive = scores(evaluate, EvaluateConfig, f"controller.model_path='{run.model}'", *DRIVEN)
    drive["stalled"] = not drive["finished"]
    return {
        "network": out.name,
        "val_loss": run.read_metrics()["val_loss"],
        **{key: replay[key] for key in REPLAY_ORDER[1:]},
        **{key: drive[key] for key in DRIVE_ORDER[1:]},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="networks at once")
    options = parser.parse_args()
    converted(options.folder / "train", TRAINED)
    converted(options.folder / "other", REPLAYED)
    rows = joblib.Parallel(options.jobs)(
        joblib.delayed(trial)(options.folder, *recipe)
        for recipe in itertools.product(MINUTES, LENGTHS, WARP_SHARES)
        if recipe[1:] != ((4, True), 0.0)  # without warps nothing repeats, so it is there already
    )

    def ranks(keys: tuple[str, ...]) -> Any:
        values = [[row[key] for key in keys] for row in rows]
        return rankdata([sorted(values).index(each) for each in values])

    print(tabulate(rows, "keys", floatfmt=".3f"))
    for name, keys in (("replay", REPLAY_ORDER[1:]), ("val_loss", ("val_loss",))):
        agreement = spearmanr(ranks(keys), ranks(DRIVE_ORDER[1:])).statistic
        print(f"Spearman of {name} with true driving, over {len(rows)} networks: {agreement:.2f}")


if __name__ == "__main__":
    main()
