"""The two halves of an ANFIS epoch as products of matrices, for type-1 Gaussian product rules.

The firings are computed once for both, and no Jacobian is formed. This second copy of the forward
pass stays for its speed: on the kernel's Jacobian, `anfis` takes 2.0 times the processor time for
44 rules on 44 rows, 3.6 times for 27 rules on 1,000, and 4.1 times for 81 rules on 10,000.
"""

import numpy as np

from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem
from .metrics import rms

MOST_FIRINGS = 5_000_000
SHARPEST = 300  # half-ranges over a sigma; expanding the squares then loses 5 of 16 digits
BLOCK_VALUES = 50_000


class DenseEpoch:
    def __init__(self, system: FuzzySystem, X: Array, Y: Array, weights: Array) -> None:
        self.system, self.Y, self.weights = system, Y, weights
        self.middle, self.reach = (X.min(axis=0) + X.max(axis=0)) / 2, np.ptp(X, axis=0) / 2
        centred, ones = (X - self.middle).T, np.ones((1, len(X)))
        self.powers = np.vstack([ones, centred, centred**2])
        self.lines = ones if system.slopes is None else np.vstack([ones, X.T])
        # Kept from epoch to epoch, as fresh memory of this size costs more than the arithmetic.
        self.shares, self.values = np.empty((2, system.n_rules, len(X)))
        step = max(256, BLOCK_VALUES // (len(self.lines) * system.n_rules))
        self.design = np.empty((len(self.lines), system.n_rules, min(step, len(X))))

    @staticmethod
    def suits(system: FuzzySystem, rows: int) -> bool:
        simple = system.has_gaussian_rules and not (system.is_interval or system.input_noise.any())
        return simple and system.tnorm == "product" and rows * system.n_rules <= MOST_FIRINGS

    def fire(self, vector: Array) -> bool:
        """Take the sets of these parameters. False if one is too narrow to be done accurately."""
        own, rules = parameters.groups(self.system, vector), self.system.rules
        self.means, self.sigmas = own.means[rules] - self.middle, own.sigmas[rules]
        if ((rules >= 0) & (self.reach + np.abs(self.means) > 2 * SHARPEST * self.sigmas)).any():
            return False
        self.precisions = (rules >= 0) / self.sigmas / self.sigmas
        pull, shares = self.precisions * self.means, self.shares
        constant = -0.5 * (pull * self.means).sum(axis=1, keepdims=True)
        np.matmul(np.hstack([constant, pull, -0.5 * self.precisions]), self.powers, out=shares)
        shares -= shares.max(axis=0)
        np.exp(np.maximum(shares, -200, out=shares), out=shares)
        shares *= 1 / shares.sum(axis=0)
        return True

    def normal_equations(self) -> tuple[Array, Array]:
        """For the constants and then the slopes: (outputs, n, n) and (outputs, n)."""
        unknowns, step = self.design[..., 0].size, self.design.shape[2]
        gram, right = np.zeros((unknowns, unknowns)), np.zeros((unknowns, self.Y.shape[1]))
        for start in range(0, len(self.Y), step):
            rows = slice(start, start + step)
            roots = np.sqrt(self.weights[rows])
            block = self.design[..., : len(roots)]
            np.multiply((self.lines[:, rows] * roots)[:, None], self.shares[:, rows], out=block)
            design = block.reshape(unknowns, -1)
            gram += design @ design.T
            right += design @ (roots[:, None] * self.Y[rows])
        return np.broadcast_to(gram, (self.Y.shape[1], *gram.shape)), right.T

    def descent(self, consequents: Array) -> tuple[float, Array]:
        """The RMSE with that solution, and the direction among the sets in which it falls."""
        residuals, values = np.empty_like(self.Y), self.values
        moments = np.zeros((len(values), len(self.powers)))
        for output, own in enumerate(consequents):
            np.matmul(own.reshape(len(self.lines), -1).T, self.lines, out=values)
            predictions = np.einsum("ij,ij->j", values, self.shares)
            residuals[:, output] = self.Y[:, output] - predictions
            values -= predictions
            values *= self.shares
            moments += values @ (self.powers * (residuals[:, output] * self.weights)).T
        mass, (first, second) = moments[:, :1], np.hsplit(moments[:, 1:], 2)
        offsets = first - self.means * mass
        squares = second - self.means * (first + offsets)
        direction, rules = np.zeros(len(parameters.pack(self.system))), self.system.rules
        by = parameters.groups(self.system, direction)
        np.add.at(by.means, rules, self.precisions * offsets)
        np.add.at(by.sigmas, rules, self.precisions * squares / self.sigmas)
        return rms(residuals, self.weights), direction
