"""The same recording given to donkeycar and to iliar, and the same test of what they learn."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.speed.bench import GENERATED, UNTRACKED, Bench, Side
from benchmarks.speed.rows import Row

MODEL_TYPES = ("linear", "categorical")
DONKEY_CAMERA = ("camera=front_only", "camera.width_px=160", "camera.height_px=120")
RECORDED_MINUTES = 2
# At least the 19,200 pixels that donkeycar's network reads.
ALL_PIXELS = ("network.size_px=144", "network.downscale=1", "network.crop_top=0")


def driving(bench: Bench) -> Iterator[Row]:
    """One simulated recording for donkeycar and iliar; both then drive unseen circuits."""
    bench.peer_python("donkeycar")
    keys = bench.call("recordings:write_simulated", "laps", RECORDED_MINUTES, DONKEY_CAMERA).value
    data = bench.made("laps_data", "convert", "source=laps", *keys)

    def drive(model: Path) -> dict[str, Any]:
        return bench.drive(model, GENERATED, *DONKEY_CAMERA)

    def badness(scores: dict[str, Any]) -> tuple[bool, int, float]:
        return not scores["finished"], scores["departures"], scores["cte_rms_m"]

    pilots = [(drive(model), *more) for model, *more in _donkeycar_pilots(bench, data, [])]
    theirs, name, their_time = min(pilots, key=lambda pilot: badness(pilot[0]))
    train = ("train", f"data.root={data.name}", "closing_drive=none")
    ours = drive(bench.made("laps_run", *train))
    for case, unit, key, target in (
        ("CTE RMS", "m", "cte_rms_m", 3),
        ("departures", "departures", "departures", 1),
        ("mean speed", "m/s", "mean_speed_mps", None),
    ):
        yield Row(case, unit, Side(ours[key]), name, Side(theirs[key]), target)
    for epochs in (1, 2, 4, 8):
        our_time = bench.iliar(*train, f"trainer.max_epochs={epochs}", f"out=laps_{epochs}")
        quick = drive(bench.folder / f"laps_{epochs}")
        if all(a <= b for a, b in zip(badness(quick), badness(theirs), strict=True)):
            case = f"to its best score (in {epochs} epochs, {quick['cte_rms_m']:.2f} m)"
            yield Row(case, "s", our_time, name, their_time, 5)
            return


def tub(bench: Bench) -> Iterator[Row]:
    """A real tub for donkeycar and iliar, scored on its last third."""
    bench.peer_python("donkeycar")
    yield from _held_out(bench, bench.tub()[1], 1000)


def road(bench: Bench) -> Iterator[Row]:
    """The same for a real road video."""
    bench.peer_python("donkeycar")
    yield from _held_out(bench, bench.road(), 3600)


def inference(bench: Bench) -> Iterator[Row]:
    """A 160×120 picture to a command in Donkeycar's loop, against its tflite pilot."""
    bench.peer_python("donkeycar")
    data = bench.tub()[1]
    bench.call("recordings:write_plain_log", data.name, [], "pictures")
    theirs = bench.call("peers.donkeycar:tflite_ms", "pictures", peer="donkeycar")
    for case, keys in (("as many pixels", ALL_PIXELS), ("the default crop", ())):
        words = ("train", f"data.root={data.name}", "trainer.max_epochs=1", *keys, *UNTRACKED)
        run = bench.made(f"pilot_{len(keys)}", *words)
        yield Row(case, "ms", bench.call("inference:part_ms", run, data), "tflite", theirs, 2)


def _held_out(bench: Bench, data: Path, frames: int) -> Iterator[Row]:
    first, root = 2 * frames // 3, f"data.root={data.name}"
    trained, scored = f"0-{first - 1}", f"{first}-{frames - 1}"
    run = bench.made(f"{data.name}_run", "train", root, f"data.exclude=[{scored}]", *UNTRACKED)
    ours, *theirs = (
        bench.metrics(
            f"score_{model.name}",
            *("score", f"model_path={model.name}", root, f"data.exclude=[{trained}]"),
        )
        for model in (run, *(model for model, *_ in _donkeycar_pilots(bench, data, [scored])))
    )
    for case, unit, key in (
        ("steering RMSE", "rad", "steering_rmse_rad"),
        ("in replay", "interventions", "interventions"),
    ):
        best, name = min(zip((each[key] for each in theirs), MODEL_TYPES, strict=True))
        yield Row(case, unit, Side(ours[key]), name, Side(best), 1)


def _donkeycar_pilots(bench: Bench, data: Path, exclude: list[str]) -> list[tuple[Path, str, Side]]:
    """Each one's ONNX file, its type, and the seconds until it had saved its best weights."""
    log, pilots = f"{data.name}_log", []
    bench.call("recordings:write_plain_log", data.name, exclude, log)
    bench.call("peers.donkeycar:write_tub", log, peer="donkeycar")
    for name in MODEL_TYPES:
        began_s, model = time.time(), bench.folder / f"{data.name}_{name}.onnx"
        saved = bench.call("peers.donkeycar:train", log, name, peer="donkeycar")
        bench.call("peers.donkeycar:export", log, name, model, peer="donkeycar")
        pilots.append((model, name, saved._replace(value=saved.value - began_s)))
    return pilots
