"""Whole commands against version 0.1, which is taken from the repository's history."""

from collections.abc import Iterator

from benchmarks.speed.bench import GENERATED, UNTRACKED, Bench, Failed
from benchmarks.speed.rows import Row

WANTED_CTE_M = 0.07


def commands(bench: Bench) -> Iterator[Row]:
    """collect, and evaluate with its report, against version 0.1."""
    sides = {"now": bench, "then": bench.with_first_release()}
    for name, side in sides.items():
        side.made(f"few_{name}", "collect", "frames=2000")  # which also compiles the renderer
    for frames in (2000, 20000):
        ours, theirs = (
            side.iliar("collect", f"frames={frames}", f"out=many_{name}_{frames}")
            for name, side in sides.items()
        )
        yield Row(f"collect, {frames:,} frames", "s", ours, "0.1", theirs, 1)
    for name, side in sides.items():
        words = (f"data.root=many_{name}_20000", "trainer.max_epochs=3", *UNTRACKED)
        side.made(f"run_{name}", "train", *words)
    for case, circuit in (("a lap", "circuit3"), ("three laps", GENERATED)):
        ours, theirs = (
            side.iliar(
                *("evaluate", "controller=autopilot", f"circuit={circuit}"),
                *(f"controller.model_path=run_{name}/model.onnx", f"out='{name} {case}'"),
            )
            for name, side in sides.items()
        )
        yield Row(f"evaluate, {case}", "s", ours, "0.1", theirs, 2)


def from_nothing(bench: Bench) -> Iterator[Row]:
    """From nothing to 0.07 m on the real circuits, against 0.1's experiment=best."""
    circuits = f"'{bench.real('circuits')}'"
    ours = bench.iliar("demo", "experiment=quick", "out=demo_now")
    scores = bench.drive(bench.folder / "demo_now", circuits)
    if scores["departures"] or scores["cte_rms_m"] > WANTED_CTE_M:
        raise Failed(f"The demo's network has {scores['cte_rms_m']:.3f} m, or left the road.")
    theirs = bench.with_first_release().iliar("demo", "experiment=best", "out=demo_then")
    yield Row(f"to {scores['cte_rms_m']:.3f} m", "s", ours, "0.1", theirs, 10)
