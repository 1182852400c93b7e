"""Score laps by an expert or a network."""

from iliar.config.command import run_command
from iliar.config.schemas import EvaluateConfig


def main() -> None:
    run_command(EvaluateConfig, "iliar.workflows.evaluate:evaluate")


if __name__ == "__main__":
    main()
