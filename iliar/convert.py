"""Turn another tool's recordings into chunks."""

from iliar.config.command import run_command
from iliar.config.data import ConvertConfig


def main() -> None:
    run_command(ConvertConfig, "iliar.workflows.convert:convert")


if __name__ == "__main__":
    main()
