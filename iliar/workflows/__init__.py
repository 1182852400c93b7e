"""Jobs that join the parts, one for each command."""
