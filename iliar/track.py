"""Bring MLflow up to date with the runs' folders."""

from iliar.config.command import run_command
from iliar.config.training import TrackConfig


def main() -> None:
    run_command(TrackConfig, "iliar.workflows.track:track")


if __name__ == "__main__":
    main()
