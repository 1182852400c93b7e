"""Drive live with the dashboard, by hand or not."""

from iliar.config.command import run_command
from iliar.config.schemas import DriveConfig


def main() -> None:
    run_command(DriveConfig, "iliar.workflows.drive:drive")


if __name__ == "__main__":
    main()
