"""Teach a network to steer like the recordings."""

from iliar.config.command import run_command
from iliar.config.training import TrainConfig


def main() -> None:
    run_command(TrainConfig, "iliar.workflows.sweep:trial", "iliar.workflows.sweep:supervised")


if __name__ == "__main__":
    main()
