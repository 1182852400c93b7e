"""Find out what is wrong with recorded data."""

from iliar.config.command import run_command
from iliar.config.data import AuditConfig


def main() -> None:
    run_command(AuditConfig, "iliar.workflows.audit:audit")


if __name__ == "__main__":
    main()
