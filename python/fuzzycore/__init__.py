"""Type-1, type-2 and type-3 fuzzy systems, learned from process data and run as soft sensors.

Names are imported when first used, so running a saved system needs numpy alone.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import datasets as datasets
    from . import diagnosis as diagnosis
    from . import doe as doe
    from . import formats as formats
    from . import kernels as kernels
    from . import reference as reference
    from . import shapes as shapes
    from . import workflows as workflows
    from .estimators import zoo as zoo
    from .estimators.clustering import FuzzyCMeans as FuzzyCMeans
    from .estimators.grey_box import GreyBoxRegressor as GreyBoxRegressor
    from .estimators.regressor import FuzzyRegressor as FuzzyRegressor
    from .formats.c_export import export_c as export_c
    from .formats.fis import read_fis as read_fis
    from .formats.fis import write_fis as write_fis
    from .formats.model_file import load as load
    from .formats.model_file import save as save
    from .learning.anfis import anfis as anfis
    from .learning.least_squares import RecursiveLeastSquares as RecursiveLeastSquares
    from .model.levels import Levels as Levels
    from .model.no_rule import NoRuleWarning as NoRuleWarning
    from .model.predictor import Predictor as Predictor
    from .model.reduction import karnik_mendel as karnik_mendel
    from .model.rule_base import Variable as Variable
    from .model.system import FuzzySystem as FuzzySystem
    from .model.validity import WildValueWarning as WildValueWarning
    from .online.sensor import SoftSensor as SoftSensor
    from .reporting import plots as plots
    from .reporting.comparison import compare as compare

# Where each public name lives. If that module has no such name, it is the module itself.
_HOMES = {
    "FuzzyCMeans": "estimators.clustering",
    "FuzzyRegressor": "estimators.regressor",
    "FuzzySystem": "model.system",
    "GreyBoxRegressor": "estimators.grey_box",
    "Levels": "model.levels",
    "NoRuleWarning": "model.no_rule",
    "Predictor": "model.predictor",
    "RecursiveLeastSquares": "learning.least_squares",
    "SoftSensor": "online.sensor",
    "Variable": "model.rule_base",
    "WildValueWarning": "model.validity",
    "anfis": "learning.anfis",
    "compare": "reporting.comparison",
    "datasets": "datasets",
    "diagnosis": "diagnosis",
    "doe": "doe",
    "export_c": "formats.c_export",
    "formats": "formats",
    "karnik_mendel": "model.reduction",
    "kernels": "kernels",
    "load": "formats.model_file",
    "plots": "reporting.plots",
    "read_fis": "formats.fis.reader",
    "reference": "reference",
    "save": "formats.model_file",
    "shapes": "shapes",
    "workflows": "workflows",
    "write_fis": "formats.fis.writer",
    "zoo": "estimators.zoo",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fuzzycore' has no attribute {name!r}")
    module = import_module(f"fuzzycore.{_HOMES[name]}")
    found = getattr(module, name, module)
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
