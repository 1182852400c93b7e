"""The pictures in docs/controllers.md: python benchmarks/controller_pictures.py"""

from pathlib import Path

from matplotlib.figure import Figure

from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.road.circuits import load_circuit
from iliar.workflows.evaluate import drive_laps

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# The defaults, and a setting to either side of them.
TUNINGS = {
    "pid": ("gains.kp=0.4", "gains.kd=0.8"),
    "pure_pursuit": ("lookahead_gain_s=1.2", "latency_s=0"),
    "stanley": ("gain_per_s=0.2", "latency_s=0"),
    "mpc": ("weights.cte=50", "latency_s=0.3"),
}


def picture(controller: str, settings: tuple[str, ...]) -> Figure:
    """A start 2 m off line, a straight, then the chicane of circuit3."""
    road = load_circuit("circuit3")
    figure = Figure(figsize=(9, 2.5), layout="constrained")
    above, error = figure.subplots(1, 2)
    points = road.sample(range(400))
    above.fill(*zip(*points.offset(5), *points.offset(-5)[::-1], strict=True), color="0.9")
    for setting in (None, *settings):
        keys = [f"controller={controller}", "start.offset_m=2", "laps=0.22", "report=false"]
        config = compose(EvaluateConfig, keys + [f"controller.{setting}"] * bool(setting))
        log, _ = drive_laps(config, road, lambda _: None)
        style = {"linewidth": 1 if setting else 2, "zorder": 2 if setting else 3}
        above.plot(log["x_m"], log["y_m"], **style)
        error.plot(log["progress_m"], log["cte_m"], label=setting or "defaults", **style)
    above.set(xlim=(135, 235), ylim=(-10, 30), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    error.set(xlabel="distance along the road (m)", ylabel="CTE (m)")
    error.grid(color="0.9")
    figure.legend(loc="outside upper right", ncols=3, fontsize=9, frameon=False)
    return figure


if __name__ == "__main__":
    for name, tunings in TUNINGS.items():
        picture(name, tunings).savefig(IMAGES / f"{name}.png", dpi=90)
