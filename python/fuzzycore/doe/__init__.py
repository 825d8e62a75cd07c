"""Designed experiments: models of a response, their error on unseen runs, and the best settings."""

from .anfis import FactorialAnfis, GridAnfis
from .designs import full_factorial, to_coded, to_natural
from .network import TanhNetwork
from .optimum import best_settings
from .paper import paper_function, paper_runs
from .plots import plot_interactions, plot_main_effects, plot_surfaces
from .ranking import methods, rank
from .surface import ResponseSurface

__all__ = [
    "FactorialAnfis",
    "GridAnfis",
    "ResponseSurface",
    "TanhNetwork",
    "best_settings",
    "full_factorial",
    "methods",
    "paper_function",
    "paper_runs",
    "plot_interactions",
    "plot_main_effects",
    "plot_surfaces",
    "rank",
    "to_coded",
    "to_natural",
]
