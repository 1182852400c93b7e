"""Compare training runs by how they drive."""

from iliar.config.command import run_command
from iliar.config.training import RankConfig


def main() -> None:
    run_command(RankConfig, "iliar.workflows.rank:rank")


if __name__ == "__main__":
    main()
