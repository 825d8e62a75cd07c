"""The rule language of docs/rules.md: reading and writing a system as sentences."""
