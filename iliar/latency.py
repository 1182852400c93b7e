"""Measure a car's delay from command to actuation."""

from iliar.config.command import run_command
from iliar.config.schemas import LatencyConfig


def main() -> None:
    run_command(LatencyConfig, "iliar.workflows.latency:measure_latency")


if __name__ == "__main__":
    main()
