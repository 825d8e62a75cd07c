"""Naming faults from sensor signals: cleaning, spectral features, FL-SDDAE and LSEBPNN."""

from .autoencoder import FLSDDAE
from .cleaning import SignalCleaner
from .corruption import add_noise, change_speed, lose_bursts
from .diagnoser import FaultDiagnoser
from .evaluation import hold_out_recordings
from .features import SpectralFeatures
from .lsebpnn import LSEBPNNClassifier, LSEBPNNRegressor
from .partitions import lookup_error_bound, lookup_peaks, lookup_system
from .signals import cut_windows, regular_grid
from .simulation import rotating_machine

__all__ = [
    "FLSDDAE",
    "FaultDiagnoser",
    "LSEBPNNClassifier",
    "LSEBPNNRegressor",
    "SignalCleaner",
    "SpectralFeatures",
    "add_noise",
    "change_speed",
    "cut_windows",
    "hold_out_recordings",
    "lookup_error_bound",
    "lookup_peaks",
    "lookup_system",
    "lose_bursts",
    "regular_grid",
    "rotating_machine",
]
