"""Record an expert's driving."""

from iliar.config.command import run_command
from iliar.config.schemas import CollectConfig


def main() -> None:
    run_command(CollectConfig, "iliar.workflows.collect:collect")


if __name__ == "__main__":
    main()
