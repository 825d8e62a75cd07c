"""The `fuzzycore` command. A command parses its options, calls one workflow and prints.

Nothing slow is imported until a command runs, so `--help` is quick.
"""
