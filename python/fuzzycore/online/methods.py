"""The papers' ways to adapt, which take the place of the filters behind the same gates."""

from typing import Any

import numpy as np

from .. import kernels
from ..learning.backpropagation import plan_steps
from ..learning.scaling import Scaler, convert
from ..model.engine import build_engine
from ..model.pi_control import PICompensator
from .plan import SensorPlan
from .settings import SensorSettings


class OlsBp:
    """One step of the type-3 paper's solver for each measurement, in standard units."""

    def __init__(self, settings: SensorSettings, plan: SensorPlan) -> None:
        system = settings.model.system
        if system.n_outputs > 1:
            raise ValueError("method='ols-bp' needs a model with one output")
        self.inputs = Scaler.standard(plan.ranges, np.ones(2))
        self.inputs.scale[:] /= np.sqrt(3)  # as if the inputs were uniform over their ranges
        self.outputs = Scaler.standard(plan.outputs[:, None], np.ones(len(plan.outputs)))
        self.system = convert(system, self.inputs.inverse(), self.outputs.inverse())
        self.is_error = settings.model.baseline is not None
        self.reset()

    def reset(self) -> None:
        self.engine = build_engine(self.system, trainable=True)
        self.steps: Any = plan_steps(self.system, least_squares=True)

    def estimate(self, kernel: Any) -> float:
        result = self.engine.predict_one(self.inputs.transform(np.array(kernel.system_inputs)))
        if result is None:
            return kernel.unadapted
        result = float(self.outputs.origin[0] + self.outputs.scale[0] * result)
        return kernel.physical - result if self.is_error else result

    def learn(self, kernel: Any) -> bool:
        """False, with nothing changed, if the result is not finite."""
        X = self.inputs.transform(np.array([kernel.system_inputs]))
        y = kernel.physical - kernel.accepted if self.is_error else kernel.accepted
        before, Y = self.saved(), self.outputs.transform(np.array([[y]]))
        kernels.active.learn_rows(self.engine, X, Y, np.ones(1), np.zeros(1, np.intp), *self.steps)
        if np.isfinite(self.engine.parameters).all() and np.isfinite(self.steps.factors).all():
            return True
        self.restore(before)
        return False

    def saved(self) -> dict[str, Any]:
        return {"parameters": self.engine.parameters.copy(), "factors": self.steps.factors.copy()}

    def restore(self, saved: dict[str, Any]) -> None:
        self.steps.factors[:] = saved["factors"]
        self.engine.parameters[:] = saved["parameters"]
        self.engine.refresh()


class PIMethod(PICompensator):
    """A late error is taken under the present correction, or a long delay would make PI swing."""

    def reset(self) -> None:
        self.summed = self.correction = 0.0

    def estimate(self, kernel: Any) -> float:
        return kernel.unadapted - self.correction

    def learn(self, kernel: Any) -> bool:
        self.observe(self.estimate(kernel) - kernel.accepted)
        return True

    def saved(self) -> dict[str, Any]:
        return {"summed": self.summed, "correction": self.correction}

    def restore(self, saved: dict[str, Any]) -> None:
        self.summed, self.correction = saved["summed"], saved["correction"]


def make_method(settings: SensorSettings, plan: SensorPlan) -> OlsBp | PIMethod:
    return PIMethod() if settings.method == "pi" else OlsBp(settings, plan)
