"""Let the network drive and the expert correct it."""

from iliar.config.command import run_command
from iliar.config.pipeline import DaggerConfig


def main() -> None:
    run_command(DaggerConfig, "iliar.workflows.dagger:dagger")


if __name__ == "__main__":
    main()
