"""Rehearsal: the earlier rows that `partial_fit` learns from again, so as not to forget them."""

from typing import NamedTuple, Self

import numpy as np

from ..data.failed_readings import Doubt, decide_validity
from ..learning.augmentation import Augmenter
from ..learning.problem import PENALTY, outputs_of
from ..learning.scaling import Scaler
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.system import FuzzySystem
from ..model.validity import ColumnValidity, Validity, compile_check

MOST_ROWS = 5000
MOST_VALUES = 1_000_000
PSEUDO_ROWS = 2000  # rows, for those of a `fit`


class Rehearsal(NamedTuple):
    """Rows of a system's inputs, the oldest first. Invalid ones stay, to be judged again."""

    X: Array
    Y: Array
    weights: Array
    pseudo_rows: int = 0
    """So many of the first are labelled by the model, in place of rows that were not kept."""

    @classmethod
    def of_pseudo_rows(cls, system: FuzzySystem, sample: Array, weight: float) -> Self:
        """For training rows of that total `weight`, of which `sample` shows where they lay."""
        scaler = Scaler.standard(sample)
        count = max(min(PSEUDO_ROWS, _room(sample.shape[1]) // 2) - len(sample), 0)
        blends = Augmenter(scaler.transform(sample), np.random.default_rng(0)).interpolate(count)
        blends = np.clip(scaler.inverse_transform(blends), sample.min(0), sample.max(0))
        X = np.vstack([sample, blends])
        X = X[(np.abs(outputs_of(system, X, None)) < PENALTY).all(axis=1)]  # where a rule fires
        return cls(X, outputs_of(system, X, None), np.full(len(X), weight / len(X)), len(X))

    def with_rows(self, X: Array, Y: Array, weights: Array) -> Self:
        X, Y = np.vstack([self.X, X]), np.vstack([self.Y, Y])
        return self._replace(X=X, Y=Y, weights=np.r_[self.weights, weights])

    def take(self, rows: Array) -> Self:
        pseudo_rows = int(rows[: self.pseudo_rows].sum())
        return type(self)(self.X[rows], self.Y[rows], self.weights[rows], pseudo_rows)

    def decide_validity(self, known: Validity, encoding: Encoding) -> tuple[Validity, list[Doubt]]:
        """The validity that these rows show. While all are real, it is decided afresh."""
        given = [*known.columns, *known.targets]
        if not self.pseudo_rows:
            given = [ColumnValidity(own.limits, own.missing) for own in given]
        categorical = [encoding.columns.index(name) for name in encoding.codes]
        cells, width = self.cells(encoding), len(known.columns)
        found, doubts = decide_validity(cells, given, self.Y.shape[1], categorical)
        return Validity(tuple(found[:width]), tuple(found[width:])), doubts

    def cells(self, encoding: Encoding) -> Array:
        """The user's columns, and then the targets."""
        return np.hstack([encoding.table_of(self.X), self.Y])

    def valid(self, validity: Validity, encoding: Encoding) -> Array:
        """(rows,): True where every reading is valid, at every lag."""
        inputs = (
            ColumnValidity()
            if source.filter or source.category >= 0
            else validity.columns[source.column]
            for source in encoding.sources
        )
        check = compile_check([*inputs, *validity.targets])
        return ~check.faults(np.hstack([self.X, self.Y])).any(axis=1)

    @property
    def is_full(self) -> bool:
        return len(self.X) > _room(self.X.shape[1])

    def bounded(self, system: FuzzySystem, valid: Array) -> Self:
        """If the rows are too many, the older ones give way to fewer that `system` labels."""
        if not self.is_full:
            return self
        room = _room(self.X.shape[1])
        first = len(self.X) - room // 2
        older = np.flatnonzero(valid[:first])
        totals = np.cumsum(self.weights[older])
        total, count = totals[-1:].sum(), room // 4 if len(older) else 0
        chosen = older[np.searchsorted(totals, (np.arange(count) + 0.5) / max(count, 1) * total)]
        X, shares = self.X[chosen], np.full(count, total / max(count, 1))
        pseudo_rows = type(self)(X, outputs_of(system, X, None), shares, count)
        return pseudo_rows.with_rows(*(part[first:] for part in (self.X, self.Y, self.weights)))


def with_new_categories(X: Array, old: Encoding, new: Encoding) -> Array:
    """Rows of the `old` inputs as rows of the `new`, whose further indicators are 0 in them."""
    places = {source.name: at for at, source in enumerate(old.sources)}
    padded = np.column_stack([X, np.zeros(len(X))])
    return padded[:, [places.get(source.name, -1) for source in new.sources]]


def _room(inputs: int) -> int:
    return min(MOST_ROWS, MOST_VALUES // inputs)
