"""FaultDiagnoser beside its baselines, and with each stage left out, on the bearing data.

    python bench/diagnosers.py [baselines] [stages] [novelty] [steel]

prints the tables of docs/diagnosis.md. The convolutional network needs PyTorch.
"""

import sys
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, precision_recall_fscore_support
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from fuzzycore.diagnosis import (
    FLSDDAE,
    FaultDiagnoser,
    LSEBPNNClassifier,
    SpectralFeatures,
    add_noise,
    cut_windows,
    lose_bursts,
)
from fuzzycore.diagnosis.corruption import random_corruption

SHARED = Path(__file__).parents[2] / "shared"
SEEDS = (0, 1, 2)


class RadialBasisNetwork(ClassifierMixin, BaseEstimator):
    """Gaussian units at k-means centres, and a least-squares output layer."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        units = KMeans(200, n_init=1, max_iter=20, random_state=self.random_state)
        self.distances_ = make_pipeline(StandardScaler(), units).fit(X)
        self.width_ = np.median(self.distances_.transform(X))
        self.output_ = RidgeClassifier(1e-3).fit(self._units(X), y)
        return self

    def predict_proba(self, X):
        return softmax(self.output_.decision_function(self._units(X)), axis=1)

    def _units(self, X):
        return np.exp(-((self.distances_.transform(X) / self.width_) ** 2))


class ConvolutionalNetwork(ClassifierMixin, BaseEstimator):
    """A wide first kernel on the raw signal and three narrow ones. Lost samples are zeros."""

    def __init__(self, copies, random_state):
        self.copies, self.random_state = copies, random_state

    def fit(self, X, y):
        import torch
        from torch import nn

        torch.set_num_threads(1)
        torch.manual_seed(self.random_state)
        rng, steps, layers = np.random.default_rng(self.random_state), 600, []
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.scale_ = X.std()
        for shape in [(X.shape[1], 16, 64, 4), (16, 32, 5), (32, 32, 5), (32, 64, 5)]:
            layers += [nn.Conv1d(*shape), nn.BatchNorm1d(shape[1]), nn.ReLU(), nn.MaxPool1d(2)]
        head = [nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(64, len(self.classes_))]
        self.network_ = nn.Sequential(*layers, *head)
        optimiser = torch.optim.AdamW(self.network_.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps)
        for batch in rng.integers(len(X), size=(steps, 64)):
            x = random_corruption(X[batch], 0.05, 2.0, rng) if self.copies else X[batch]
            optimiser.zero_grad()
            nn.functional.cross_entropy(self._scores(x), torch.tensor(codes[batch])).backward()
            optimiser.step()
            schedule.step()
        self.network_.eval().requires_grad_(False)
        return self

    def predict(self, X):
        return self.classes_[self._scores(X).argmax(dim=1).numpy()]

    def _scores(self, X):
        import torch

        return self.network_(torch.tensor(np.nan_to_num(X) / self.scale_, dtype=torch.float32))


class WithoutCleaning(FaultDiagnoser):
    """Lost samples are zeros."""

    def predict(self, X):
        return super().predict(np.nan_to_num(X))


def chain(**settings):
    return lambda seed: FaultDiagnoser(random_state=seed, **settings)


def on_features(classifier, **settings):
    return chain(encoder="passthrough", classifier=classifier, **settings)


def encoder(**settings):
    return chain(encoder=FLSDDAE(max_epochs=40, **settings))


BASELINES = {
    "fuzzycore": chain(),
    "RBF network": on_features(RadialBasisNetwork(), copies=0),
    "RBF network, with copies": on_features(RadialBasisNetwork()),
    "CNN": lambda seed: ConvolutionalNetwork(False, seed),
    "CNN, with copies": lambda seed: ConvolutionalNetwork(True, seed),
    "random forest": on_features(RandomForestClassifier(), copies=0),
    "random forest, with copies": on_features(RandomForestClassifier(max_samples=0.25)),
}
STAGES = {
    "the whole chain": chain(),
    "no cleaning": lambda seed: WithoutCleaning(cleaner="passthrough", random_state=seed),
    "no envelope bands": chain(features=SpectralFeatures(n_envelope_bands=0)),
    "no corrupted copies": chain(copies=0),
    "no change of speed": chain(speed_change=0),
    "no added noise": chain(snr_db=None),
    "no fuzzification": encoder(n_sets=0),
    "no denoising": encoder(noise=0),
    "no fine-tuning": encoder(fine_tune=False),
    "no FL-SDDAE": chain(encoder="passthrough"),
    "crisp labels": chain(
        classifier=LSEBPNNClassifier(64, n_networks=1, n_neighbors=0, max_epochs=40, max_steps=500)
    ),
    "logistic regression for LSEBPNN": chain(classifier=LogisticRegression(max_iter=500)),
    "variational": encoder(variational=True),
}


def bearings(shared, loads):
    data = np.load(shared / "data/cwru_bearing.npz")
    chosen = np.isin(data["load"], loads)
    windows, source = cut_windows(data["signals"][chosen], 1024)
    return windows, data["label"][chosen][source]


def measure(make, seed):
    """Accuracy on load 3 in four trials, then macro averages over the last three, then seconds."""
    (X, y), training = bearings(SHARED, [3]), bearings(SHARED, [0, 1, 2])
    start = time.process_time()
    model = make(seed).fit(*training)
    seconds = time.process_time() - start
    named = [
        model.predict(X),
        model.predict(add_noise(X, 6, seed)),
        model.predict(lose_bursts(X, 0.05, random_state=seed)),
        make(seed).fit(*bearings(SHARED, [0])).predict(X),
    ]
    macro = precision_recall_fscore_support(np.tile(y, 3), np.hstack(named[1:]), average="macro")
    return [*np.mean(np.equal(named, y), axis=1), *macro[:3], seconds]


def row(name, values):
    print(f"| {name} | {' | '.join(f'{value:.3f}' for value in values)} |", flush=True)


def compare(contenders, seeds):
    print("| | clean | 6 dB | 5% lost | from load 0 | precision | recall | F1 | CPU seconds |")
    for name, make in contenders.items():
        if "CNN" not in name or find_spec("torch"):
            results = [measure(make, seed) for seed in seeds]
            row(name, np.mean(results, axis=0))
            if name == "fuzzycore":
                row("its worst seed", np.min(results, axis=0)[:-1])


def novelty():
    """The share of load 3's windows called novel, with each class in turn kept from training."""
    (X, y), (seen, labels), shares = bearings(SHARED, [3]), bearings(SHARED, [0, 1, 2]), []
    print("| class left out | of that class | of the others |")
    for label in np.unique(y):
        model = FaultDiagnoser(random_state=0).fit(seen[labels != label], labels[labels != label])
        novel = model.diagnose(X).status == "novel"
        shares.append([novel[y == label].mean(), novel[y != label].mean()])
        row(label, shares[-1])
    row("mean", np.mean(shares, axis=0))


def steel():
    table = pd.read_csv(SHARED / "data/steel_plates_faults.csv")
    table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    y, test = table.pop("fault"), np.arange(len(table)) % 5 == 4
    for model in (LSEBPNNClassifier(), LSEBPNNClassifier(n_neighbors=0), RandomForestClassifier()):
        name = repr(model)
        fits = (model.set_params(random_state=seed).fit(table[~test], y[~test]) for seed in SEEDS)
        scores, losses = np.transpose([
            (fit.score(table[test], y[test]), log_loss(y[test], fit.predict_proba(table[test])))
            for fit in fits
        ])  # fmt: skip
        row(name, [np.mean(scores), min(scores), np.mean(losses)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {
        "baselines": lambda: compare(BASELINES, SEEDS),
        "stages": lambda: compare(STAGES, SEEDS[:1]),
        "novelty": novelty,
        "steel": steel,
    }
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
