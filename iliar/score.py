"""Judge a network on a recording, before it meets the car."""

from iliar.config.command import run_command
from iliar.config.score import ScoreConfig


def main() -> None:
    run_command(ScoreConfig, "iliar.workflows.score:score")


if __name__ == "__main__":
    main()
