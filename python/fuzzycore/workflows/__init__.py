"""What the commands do, as functions that print nothing and return a result.

Each is imported when first used, so scoring a file needs no scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparing import CompareResult as CompareResult
    from .comparing import compare as compare
    from .diagnosing import DiagnoseResult as DiagnoseResult
    from .diagnosing import TrainDiagnoserResult as TrainDiagnoserResult
    from .diagnosing import diagnose as diagnose
    from .diagnosing import train_diagnoser as train_diagnoser
    from .experiments import ExperimentResult as ExperimentResult
    from .experiments import analyse_experiment as analyse_experiment
    from .fitting import FitResult as FitResult
    from .fitting import fit as fit
    from .papers.studies import run_study as run_study
    from .papers.study import Study as Study
    from .replaying import ReplayResult as ReplayResult
    from .replaying import replay as replay
    from .scoring.files import score as score
    from .scoring.job import ScoreResult as ScoreResult

_HOMES = {
    "CompareResult": "comparing",
    "DiagnoseResult": "diagnosing",
    "ExperimentResult": "experiments",
    "FitResult": "fitting",
    "ReplayResult": "replaying",
    "ScoreResult": "scoring.job",
    "Study": "papers.study",
    "TrainDiagnoserResult": "diagnosing",
    "analyse_experiment": "experiments",
    "compare": "comparing",
    "diagnose": "diagnosing",
    "fit": "fitting",
    "replay": "replaying",
    "run_study": "papers.studies",
    "score": "scoring.files",
    "train_diagnoser": "diagnosing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
