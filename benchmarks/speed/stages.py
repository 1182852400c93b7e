"""What is compared with what, on which inputs, and against which target."""

import json
import os
import statistics
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from pathlib import Path

from benchmarks.speed import against_donkeycar, against_release, growth
from benchmarks.speed.bench import GENERATED, UNTRACKED, Bench, Side, Skipped, busy_process
from benchmarks.speed.rows import Row
from iliar import files
from iliar.__main__ import VERBS

CORES = len(os.sched_getaffinity(0))
RATE_HZ = 20
SMALL_FRAMES, LARGE_FRAMES = 400, 1600
CAMERA_SIZES_PX = ((128, 128), (480, 640))
# As the baselines do: every frame once an epoch, and a fifth of them held out.
EVERY_FRAME = (
    "data.drop_repeats=false",
    "data.drop_straight_share=0",
    "data.validation_share=0.2",
    "data.validation_gap_frames=0",
)


def mpc(bench: Bench) -> Iterator[Row]:
    """One MPC step, against do-mpc on the same problems."""
    bench.peer_python("do-mpc")
    for case, push_mps2 in (("corners", 0.0), ("recoveries", 1.5)):
        ours = bench.call("driving:mpc_steps", push_mps2, "problems.json")
        theirs = bench.call("peers.do_mpc:solve", "problems.json", peer="do-mpc")
        yield Row(case, "ms", ours, "do-mpc", theirs.map(itemgetter("step_ms")), 15)
        gap = Side(theirs.value["p99_gap_rad"])
        yield Row(f"{case}: p99 gap to do-mpc's IPOPT", "rad", gap, target=0.02)


def simulator(bench: Bench) -> Iterator[Row]:
    """Steps with three cameras, against Gazebo."""
    missing = bench.call("driving:why_no_gazebo").value
    for circuit in ("circuit1", "circuit3"):
        ours = bench.call("driving:steps_per_s", "builtin", circuit, 200)
        theirs = None if missing else bench.call("driving:steps_per_s", "gazebo", circuit, 20)
        yield Row(circuit, "steps/s", ours, "Gazebo", theirs, None if missing else 10)
    if missing:
        raise Skipped(missing)


def collect(bench: Bench) -> Iterator[Row]:
    """The whole command, against real time and against one core."""

    def factor(frames: int, workers: int) -> Side:
        words = (f"frames={frames}", f"workers={workers}", f"out=collect_{frames}_{workers}")
        return bench.iliar("collect", *words).map(lambda seconds: frames / RATE_HZ / seconds)

    bench.frames(SMALL_FRAMES)  # the renderer is compiled on its first use
    unit = "× real time"
    yield Row("2,000 frames", unit, factor(2000, CORES))
    ours = factor(12000, CORES)
    yield Row("12,000 frames", unit, ours, target=40)
    yield Row(f"12,000 frames, {CORES} workers", unit, ours, "1 worker", factor(12000, 1))


def batches(bench: Bench) -> Iterator[Row]:
    """Loading and augmenting, against PIL with torchvision, and against donkeycar."""
    data = bench.frames(LARGE_FRAMES)
    theirs = bench.call("classic:loaded_per_s", data)
    for case, cache_gb, target in (("fits the cache", 1, 15), ("none of it cached", 0, None)):
        ours = bench.call("loading:loaded_per_s", data, cache_gb)
        yield Row(f"three cameras, {case}", "samples/s", ours, "PIL", theirs, target)
    bench.peer_python("donkeycar")
    tubs, chunks = bench.tub()
    ours = bench.call("loading:loaded_per_s", chunks, 1)
    theirs = bench.call("peers.donkeycar:loaded_per_s", tubs, peer="donkeycar")
    for key, baseline, target in (
        ("batched", "donkeycar", 2),
        ("singly", "its single images", None),
    ):
        yield Row(
            "the tub, cached", "images/s", ours, baseline, theirs.map(itemgetter(key)), target
        )


def resnet_epoch(bench: Bench) -> Iterator[Row]:
    """An epoch of resnet9ch, against the classic way."""

    def row(bench: Bench, frames: int, case: str, target: int, *words: str) -> Row:
        data = bench.frames(frames)
        ours = _trained_per_s(bench, data, 4, "model=resnet9ch", "model.pretrained=false", *words)
        theirs = bench.call("classic:trained_per_s", data)
        return Row(f"{frames:,} frames{case}", "samples/s", ours, "classic", theirs, target)

    has_bf16 = bench.call("loading:has_bf16").value
    for frames in (SMALL_FRAMES, LARGE_FRAMES):
        yield row(bench, frames, "", 3 if has_bf16 else 1)
    if has_bf16:
        yield row(bench.with_avx2_only(), SMALL_FRAMES, ", AVX2 only", 1, "trainer.precision=fp32")


def warps(bench: Bench) -> Iterator[Row]:
    """The share of a default training step that its warps take."""
    for case, data in (("three cameras", bench.frames(LARGE_FRAMES)), ("the tub", bench.tub()[1])):
        yield Row(case, "of a step", bench.call("loading:warp_share", data), target=0.25)


def int8(bench: Bench) -> Iterator[Row]:
    """JPEGs to steering by resnet9ch in int8, against plain fp32 ONNX Runtime."""
    data = bench.frames(SMALL_FRAMES)
    run = bench.resnet_run or _barely_trained(bench, "resnet9ch", "model.pretrained=false")
    quantised = bench.made("int8", "export", f"run='{run}'", "precision=int8")
    plain = bench.made("fp32", "export", f"run='{run}'") if bench.resnet_run else run
    for size_px in CAMERA_SIZES_PX:
        ours = bench.call("inference:policy_ms", quantised, data, size_px)
        theirs = bench.call("inference:plain_ms", plain, data, size_px)
        target = 3 if size_px == CAMERA_SIZES_PX[0] else None
        yield Row(f"{size_px[1]}×{size_px[0]} JPEGs", "ms", ours, "plain fp32", theirs, target)
    if bench.resnet_run is None:
        raise Skipped("The closed-loop CTE needs a trained resnet9ch; add --resnet RUN.")
    ours, theirs = (
        Side(bench.drive(model, GENERATED, "laps=0.15")["cte_rms_m"])
        for model in (quantised, plain)
    )
    yield Row("closed-loop RMS CTE", "m", ours, "fp32", theirs, 1 / 1.1)


def start(bench: Bench) -> Iterator[Row]:
    """--help and a config error, for every verb."""
    for case, word, status in (("--help", "--help", 0), ("a config error", "overwrite=maybe", 1)):
        slowest, verb = max(
            (min(bench.iliar(verb, word, status=status) for _ in range(2)), verb) for verb in VERBS
        )
        yield Row(f"{case}, slowest of {len(VERBS)} ({verb})", "s", slowest, target=3)


def busy(bench: Bench) -> Iterator[Row]:
    """Whole commands beside one busy process, against their time alone."""
    few, many = (f"data.root={bench.frames(n).name}" for n in (SMALL_FRAMES, LARGE_FRAMES))
    resnet = ("model=resnet9ch", "model.pretrained=false", "trainer.max_epochs=2")
    commands = {
        "collect": ("collect", "frames=4000"),
        "train pilotnet": (
            "train",
            many,
            "trainer.max_epochs=16",
            "trainer.patience=16",
            *UNTRACKED,
        ),
        "train resnet9ch": ("train", few, *resnet, *UNTRACKED),
        "evaluate": (
            "evaluate",
            "controller.model_path=quiet_1",
            f"circuit={GENERATED}",
            "laps=0.3",
        ),
    }
    for number, (case, words) in enumerate(commands.items()):
        quiet_s = bench.iliar(*words, f"out=quiet_{number}").value
        with busy_process():
            beside = bench.iliar(*words, f"out=busy_{number}")
        slowdown = beside._replace(value=beside.value / quiet_s)
        yield Row(f"{case}, {quiet_s:.0f} s alone", "× the quiet time", slowdown, target=2.2)


def _trained_per_s(bench: Bench, data: Path, epochs: int, *words: str) -> Side:
    """`iliar train` rewrites history.json as each epoch ends, validated and saved."""
    history, ends_s = files.new_folder(bench.folder, "epochs") / "history.json", set()

    def note_ends(_: float) -> bool:
        if history.exists():
            ends_s.add(history.stat().st_mtime)
        return False

    words += (f"data.root={data.name}", *EVERY_FRAME)
    length = (f"trainer.max_epochs={epochs}", f"trainer.patience={epochs}")
    out = f"out={history.parent.name}"
    side = bench.iliar("train", *words, *length, *UNTRACKED, out, stop=note_ends)
    epoch_s = statistics.median(end - begin for begin, end in pairwise(sorted(ends_s)))
    count = json.loads(history.with_name("metrics.json").read_text())["balanced_frames"]
    return side._replace(value=count / epoch_s)


def _barely_trained(bench: Bench, model: str, *words: str) -> Path:
    """Its speed does not depend on its weights."""
    data = f"data.root={bench.frames(SMALL_FRAMES).name}"
    words += (f"model={model}", data, "trainer.max_epochs=1", "optimizer.lr=1e-4")
    return bench.made(model, "train", *words, *UNTRACKED)


STAGES = {
    stage.__name__: stage
    for stage in (
        *(mpc, simulator, collect, batches, resnet_epoch, warps, int8, start, busy),
        *(against_donkeycar.inference, against_donkeycar.driving),
        *(against_donkeycar.tub, against_donkeycar.road),
        *(against_release.commands, against_release.from_nothing, growth.video, growth.tenfold),
    )
}
OPT_IN = ("busy", "driving", "tub", "road", "from_nothing", "tenfold")  # minutes each
