"""How time and memory grow with the input."""

from collections.abc import Iterator

from benchmarks.speed.bench import ROAD_KEYS, UNTRACKED, Bench, Side
from benchmarks.speed.rows import Row

FLAT = 1.25  # the most that "flat" memory may grow


def video(bench: Bench) -> Iterator[Row]:
    """convert and score on three minutes of 320×240 video, and on ten times as much."""
    table = bench.real("road/drive.csv")
    words = ("train", f"data.root={bench.road().name}", "trainer.max_epochs=2", *UNTRACKED)
    model = f"model_path={bench.made('video_run', *words).name}"
    times: dict[str, list[Side]] = {"convert": [], "score": []}
    bench.call("recordings:write_repeated_video", table, 10, "long_video")
    for data, path in (("short_data", table), ("long_data", "long_video/drive.csv")):
        source = f"source='{path}'"
        times["convert"].append(bench.iliar("convert", source, *ROAD_KEYS, f"out={data}"))
        times["score"].append(bench.iliar("score", model, f"data.root={data}"))
    for verb, (short, long) in times.items():
        for minutes, side in ((3, short), (30, long)):
            factor = side._replace(value=60 * minutes / side.value)
            yield Row(f"{verb}, {minutes} minutes", "× real time", factor, target=30)
        growth = Side(long.peak_mb / short.peak_mb)
        yield Row(f"{verb}, memory", "× the small input's", growth, target=FLAT)


def tenfold(bench: Bench) -> Iterator[Row]:
    """The other commands, on a small input and on ten times as much."""
    sides: dict[str, list[Side]] = {}
    for size in (1, 10):
        data, laps = bench.frames(1000 * size).name, f"laps={0.5 * size}"
        rounds = (f"frames={500 * size}", "rounds=1", "trainer.max_epochs=1", *UNTRACKED)
        seeds = f"seed=range({size})"
        few = f"data.root={bench.frames(400).name}"
        commands = {
            "audit": ("audit", f"data.root={data}"),
            "train": ("train", f"data.root={data}", "trainer.max_epochs=2", *UNTRACKED),
            "export": ("export", f"run=train_{size}", "precision=int8"),
            "dagger": ("dagger", *rounds),
            "evaluate": ("evaluate", "controller=pure_pursuit", "circuit=circuit2", laps),
        }
        for name, words in commands.items():
            sides.setdefault(name, []).append(bench.iliar(*words, f"out={name}_{size}"))
        sweep = ("train", "-m", seeds, few, "trainer.max_epochs=1", "closing_drive=none")
        for name, words in (
            ("latency", ("latency", f"source=evaluate_{size}")),
            ("a sweep", (*sweep, f"tracking.sweep=sweep_{size}")),
            ("rank", ("rank", f"sweep=sweep_{size}")),
        ):
            sides.setdefault(name, []).append(bench.iliar(*words))
    for name, (small, large) in sides.items():
        case = f"{name}, {small.value:.1f} s and {small.peak_mb:.0f} MB at first"
        growth = large._replace(value=large.value / small.value)
        yield Row(case, "× the small input's", growth, target=10)
