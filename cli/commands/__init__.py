"""The arguments of each command. A command imports what it needs, so that `--help` is instant."""
