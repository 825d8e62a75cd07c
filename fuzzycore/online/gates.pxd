# The state and the thresholds of all the gates. reference/gates.py is their twin in numpy.

from fuzzycore.online.fallback cimport Fallback, FallbackThresholds
from fuzzycore.online.interval cimport IntervalBand, IntervalThresholds
from fuzzycore.online.outliers cimport OutlierGate, OutlierThresholds, StepDetector, StepThresholds
from fuzzycore.online.running cimport Run
from fuzzycore.online.schedule cimport Schedule, ScheduleThresholds
from fuzzycore.online.screen cimport ScreenThresholds


cdef struct GateThresholds:
    ScreenThresholds screen
    OutlierThresholds outliers
    StepThresholds steps
    IntervalThresholds interval
    FallbackThresholds fallback
    ScheduleThresholds schedule


cdef struct Gates:
    Run run  # of measurements
    OutlierGate outliers
    StepDetector steps
    IntervalBand band
    Fallback fallback
    Schedule schedule
    double doubt      # the size of a jump in the measurements that is neither confirmed nor undone
    double lasting    # the share of the runs of measurements that were longer than one
    double confirmed  # measurements in a row that have borne out implausible readings
    double novelty    # how far past 1 a score may be, as measurements have borne such samples out
    double model   # the unadapted estimate of the last measured sample
    double beyond  # how far the last accepted measurement was past the limit on adaptation
