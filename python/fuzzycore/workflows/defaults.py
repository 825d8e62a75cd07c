"""Defaults that a command's help shows, apart from the modules that are slow to import."""

COMPARED_MODELS = ("default", "T1 ANFIS", "IT2 SFLS", "EWH IT3 NSFLS-1 (OLS-BP)")
