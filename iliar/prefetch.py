"""Download pretrained weights for machines without internet."""

from iliar.config.command import run_command
from iliar.config.training import PrefetchConfig


def main() -> None:
    run_command(PrefetchConfig, "iliar.workflows.prefetch:prefetch")


if __name__ == "__main__":
    main()
