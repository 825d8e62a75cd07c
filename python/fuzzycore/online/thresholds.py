"""Every number that the sensor's kernels decide by, under the names of their structs' fields.

The filters work in units of the measurement noise, which they estimate, so nothing here has a
unit. `z` is an innovation in standard deviations, and the "unit" is the model's expected error. A
rate is the weight of the latest value in a moving mean. The values were chosen on generated
streams and on the first halves of the public ones.
"""

from types import SimpleNamespace
from typing import NamedTuple

from ..model.warm_start import Covariance

LARGEST = 1e150  # of a reading, so that its square is finite
INPUT_STUCK_RUNS = 10  # usual runs of one value that make an input stuck
# How many ranges outside its range an input is plausible, for a fitted and a hand-written system.
FITTED_MARGIN, WRITTEN_MARGIN = 1, 3
FILTERED_MARGIN = 0.1  # ranges, beyond which a filtered input is outside the training data
ZERO_MARGIN = 0.25  # an exact 0 that is more ranges than this outside is a dropout
DRIFT = 3e-4  # the share of its prior that a weight's variance gains at each measurement
SETTING_RUN = 30  # an input that stood still for so long in training is a setting, and never stuck
STUCK_MARGIN = 2  # times the longest run in training, up to which an input is never stuck

SCREEN = SimpleNamespace(
    run_rate=0.05,  # of the usual length of a run of equal readings
    outside=0.05,  # the share of its range beyond which an input is outside the training data
    extension=0.25,  # and by which that range grows past a reading that a measurement bears out
    blamed_share=0.9,  # of a novel sample's score, from which an input is named
    plausible_jump=1,  # ranges from the last good reading, within which one is believed anywhere
    dropout_jump=0.25,  # and within which a 0 is
    replaced_count=30,  # samples with a bad or stuck reading, less those without, for an alarm
    confirming_count=3,  # measurements in a row that bear out a new operating point
    confirming_share=0.5,  # each must leave less than this share of the error without them
    confirming_errors=3,  # or be within so many mean absolute errors
    collapse=0.02,  # a physical estimate is suspect below this share of the last
    surge=1e3,  # or above this multiple of it
    collapse_reach=25,  # units from the last, within which a collapsed one is still used
    change_reach=10,  # usual changes of the measurement, within which any is used
)
OUTLIERS = SimpleNamespace(
    largest=LARGEST,
    held_share=0.75,  # where more of the runs of one value last, a repeat is a held value
    known_runs=3,  # as it is before so many runs have ended
    stuck_runs=4,  # usual runs of one value that make the measurement stuck
    coarse_run=1.5,  # a gauge whose usual run is shorter should not repeat itself
    repeat_z=2,  # and beyond this, a repeat from it is an outlier
    outlier_z=7,
    sudden_z=4,  # a jump is sudden beyond this
    sudden_ratio=2.5,  # and beyond this multiple of the recent peak of accepted innovations
    peak_decay=0.7,  # what is left of that peak after each measurement
    near_estimate=4,  # mean absolute errors from the estimate, within which nothing is an outlier
    signal_rate=0.001,  # of the measurements' mean, variance and mean square change
    known_signal=30,  # measurements that a warm start counts for in those
    smooth_count=10,  # after so many measurements, a signal is smooth
    smooth_ratio=0.5,  # if its mean square change is below this share of its variance
    upset_reach=16,  # a smooth signal's jump may be real within so many of its standard deviations
    returned=0.3,  # a jump came back if the next measurement is within this share of its start
    lasted=0.5,  # and lasted if it is within this share of its end
    fewest_returns=-2,  # the bounds of the count of jumps that came back, less the others
    most_returns=4,
    doubt_z=30,  # a jump that is believed beyond this is in doubt until the next measurement
    streak=3,  # after more outliers in a row than this
    noise_growth=1.5,  # each multiplies the variance of the noise by this
)
STEPS = SimpleNamespace(
    z=2,  # three innovations of one sign beyond this are a step
    previous_share=0.3,  # if the second is this share of the third
    earlier_share=0.15,  # and the first is this share of it
)
INTERVAL = SimpleNamespace(
    scale_rate=0.08,  # of the recent mean absolute error
    usual_rate=0.002,  # and of the usual one
    recent_share=0.8,  # of the expected error, if each measurement precedes the next estimate
    recent_overlap=3,  # halved when so many arrive between an estimate and its own
    largest_error=20,  # an error counts for at most so many times that mean
    error_floor=0.01,  # which for this purpose is at least so many units
    scale_floor=1e-9,  # and for the interval's width, so many
    factor_rate=0.015,  # the step in the logarithm of the half-width over the expected error
    first_factor_rate=0.15,  # over the root of the count, while that is more
    least_log_factor=-5,
    most_log_factor=4,
    known_count=5,  # scored measurements from which the experts' errors are known
    unknown_change=5,  # until then, the units from one measurement to the next
    mean_absolute=0.8,  # a normal error's, over its standard deviation
    stale=1.2,  # times the model's own error is expected once measurements have ceased
    widest=0.49,  # half-width, as a share of the range of all measurements
)
SCHEDULE = SimpleNamespace(
    waits=3,  # a measurement is overdue after so many times the longest recent wait
    slack=10,  # and so many further samples
    known_count=3,  # before so many have arrived
    first_wait=1500,  # it is never overdue within so many samples
    decay=0.98,  # of the longest wait, at each arrival
    growth=2,  # and the most that it is multiplied by
    fade=3,  # times the wait that is overdue, over which the correction then falls to 1/e
)
FALLBACK = SimpleNamespace(
    least_count=3,  # measured samples in a row with bad inputs, from which it is used
    settled_count=6,  # and from which its own errors are known
    outlier_z=6,
    loss_growth=1.5,  # of its mean square errors, at each outlier
    loss_rate=0.05,
    offset_rate=0.2,
    sharpness=4,  # the last measurement's odds are the ratio of those errors to this power
)
GATES = SimpleNamespace(
    screen=SCREEN,
    outliers=OUTLIERS,
    steps=STEPS,
    interval=INTERVAL,
    fallback=FALLBACK,
    schedule=SCHEDULE,
)

TUNING = SimpleNamespace(
    scaled_limit=20,  # standard deviations, to which a reading is clipped for the slopes
    # The filters
    persistence=0.99,  # of the fast bias, from one measurement to the next
    huber=3,  # the z beyond which a measurement counts for less
    noise_rate=0.02,  # of the variance of the residuals
    noise_cap=25,  # a square counts for at most so many times its variance
    noise_floor=0.01,  # the least standard deviation of an innovation, in units
    noise_count=8,  # before so many measurements, that is 1
    step_group_run=2,  # a step within so many measurements of a new group is that group's
    step_fast_share=0.75,  # of any other, this goes to the fast bias and the rest to the level
    largest_jump=1e6,  # of a weight's variance, at a step or a stop
    # Their average
    loss_rate=0.08,  # of their recent mean square errors
    long_rate=0.002,  # of their longer record
    sharpness=2,  # a filter's share goes as the first to minus this power
    long_sharpness=20,  # times the second to minus this one
    sharpness_count=500,  # which is half way there after so many measurements
    prior_count=4,  # measurements that the errors expected at the start count for
    upset_count=10,  # after so many scored measurements
    upset_ratio=4,  # square errors beyond so many times the usual count for less
    # Stops
    timing_rate=0.05,  # of the usual delay and the usual period
    timing_cap=3,  # one counts for at most so many times the usual
    idle_steps=3,  # periods of slack before time counts as a stop
    stop_periods=10,  # the default `stop_time`
)


class Variances(NamedTuple):
    """For each kind of weight in a filter, over the variance of its residuals."""

    fast: float = 0.1
    level: float = 1
    group: float = 1
    gain: float = 0.01  # on the model's estimate
    rule: float = 0.03
    slope: float = 0.01  # on a present reading
    earlier: float = 0.003  # on the mean of earlier readings


class Filter(NamedTuple):
    """One that needs no training rows."""

    corrects: bool  # the model, or else does without it
    covariance: Covariance
    priors: Variances = Variances()
    drift: float = DRIFT


WHITE = Covariance(1, 0, 1)
FILTERS = [  # the first also serves a frozen sensor; a warm start takes the place of the last four
    Filter(True, WHITE, Variances(fast=10, gain=1e-3, rule=0.1, slope=0.1, earlier=0), 2e-4),
    Filter(True, Covariance(100, 0, 3e-3), Variances(gain=0.1, slope=3e-3, earlier=1e-3)),
    Filter(False, Covariance(200, 0, 1e-3), Variances(slope=1e-3, earlier=1e-3)),
    Filter(False, Covariance(30, 1, 1e-5)),
    Filter(True, Covariance(20, 0, 0.5), Variances(group=4, rule=1, slope=1, earlier=1e-4), 1e-3),
    Filter(True, Covariance(6, 0, 0.2)),
    Filter(False, Covariance(4, 1, 1e-4), Variances(slope=0.1, earlier=0.1)),
    Filter(False, Covariance(3, 2, 1e-4)),
]

ALARMS = SimpleNamespace(
    block=50,  # measurements; the usual error is that of whole blocks, before the last
    fewest_count=10,  # measurements, from which the correction is judged, given calibration
    recent_rate=0.02,  # of the recent errors; it is lower as far as estimates overlap
    usual_rate=0.05,  # for each block
    largest_error=5,  # an error counts for at most so many usual ones
    alarmed_share=0.25,  # of that rate, during an alarm
    error=2.2,  # times the usual, beyond which the recent RMSE raises an alarm
    bias=1.3,  # and the recent mean error
    correction_rate=0.01,  # of the measurement less the model, for each sample since the last
    most_rate=0.1,  # and at most, for one measurement
    slow_share=0.33,  # of that rate, for its slow mean
    lasting_share=0.2,  # and for its mean square
    correction=4,  # times the model's RMSE at the start, beyond which a correction is large
    largest_correction=10,  # times that RMSE, for which one measurement counts at most
    growth=1,  # and by which it must exceed its slow mean, to be growing
    retrain=3,  # times that RMSE, beyond which the model's own needs a new fit
    flat=0.02,  # of the range of the model's estimates in a block, below which the measurements' is
    limit_count=10,  # measurements within the limit on adaptation, that clear its alarm
    check_every=8,  # samples, at most once in which the limits are checked
    clearing=0.6,  # of its limit, below which an alarm is cleared
)
