"""Every number that the sensor's kernels decide by, under the names of their structs' fields.

The filters work in units of the measurement noise, which they estimate, so nothing here has a
unit. `z` is an innovation in standard deviations, and the "unit" is the model's expected error. A
rate is the weight of the latest value in a moving mean. The values were chosen on generated
streams and on the first halves of the public ones.
"""

from types import SimpleNamespace
from typing import NamedTuple

LARGEST = 1e150  # of a reading, so that its square is finite
INPUT_STUCK_RUNS = 10  # usual runs of one value that make an input stuck
# How many ranges outside its range an input is plausible, for a fitted and a hand-written system.
FITTED_MARGIN, WRITTEN_MARGIN = 1, 3
ZERO_MARGIN = 0.25  # an exact 0 that is more ranges than this outside is a dropout
MOST_SHARES = 32  # beyond this, rules with neighbouring consequents shift together

SCREEN = SimpleNamespace(
    run_rate=0.05,  # of the usual length of a run of equal readings
    outside=0.05,  # the share of its range beyond which an input is outside the training data
    collapse=0.02,  # a physical estimate is suspect below this share of the last
    surge=1e3,  # or above this multiple of it
    collapse_reach=25,  # units from the last, within which a collapsed one is still used
    change_reach=10,  # usual changes of the measurement, within which any is used
)
OUTLIERS = SimpleNamespace(
    largest=LARGEST,
    stuck_runs=4,  # usual runs of one value that make the measurement stuck
    coarse_run=1.5,  # a gauge whose usual run is shorter should not repeat itself
    repeat_z=2,  # and beyond this, a repeat from it is an outlier
    outlier_z=7,
    sudden_z=4,  # a jump is sudden beyond this
    sudden_ratio=2.5,  # and beyond this multiple of the recent peak of accepted innovations
    peak_decay=0.7,  # what is left of that peak after each measurement
    near_estimate=4,  # mean absolute errors from the estimate, within which nothing is an outlier
    signal_rate=0.001,  # of the measurements' mean, variance and mean square change
    smooth_count=10,  # after so many measurements, a signal is smooth
    smooth_ratio=0.5,  # if its mean square change is below this share of its variance
    upset_reach=2.5,  # a smooth signal's jump may be real within so many of its standard deviations
    lasting_upset_reach=8,  # or so many, once earlier jumps have lasted
    returned=0.3,  # a jump came back if the next measurement is within this share of its start
    lasted=0.5,  # and lasted if it is within this share of its end
    fewest_returns=-2,  # the bounds of the count of jumps that came back, less the others
    most_returns=4,
    streak=3,  # after more outliers in a row than this
    noise_growth=1.5,  # each multiplies the variance of the noise by this
)
STEPS = SimpleNamespace(
    z=2,  # three innovations of one sign beyond this are a step
    previous_share=0.3,  # if the second is this share of the third
    earlier_share=0.15,  # and the first is this share of it
)
INTERVAL = SimpleNamespace(
    scale_rate=0.08,  # of the mean absolute error
    largest_error=20,  # an error counts for at most so many times that mean
    error_floor=0.01,  # which for this purpose is at least so many units
    scale_floor=1e-9,  # and for the interval's width, so many
    factor_rate=0.08,  # the step in the logarithm of the half-width over that mean
    least_log_factor=-5,
    most_log_factor=4,
    known_count=5,  # scored measurements from which the experts' errors are known
    unknown_change=5,  # until then, the units from one measurement to the next
    mean_absolute=0.8,  # a normal error's, over its standard deviation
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
    screen=SCREEN, outliers=OUTLIERS, steps=STEPS, interval=INTERVAL, fallback=FALLBACK
)

TUNING = SimpleNamespace(
    scaled_edge=2,  # an input's training range is scaled to plus or minus this
    scaled_limit=10,  # and the input is clipped to this
    # The filters
    persistence=0.99,  # of the fast bias, from one measurement to the next
    huber=3,  # the z beyond which a measurement counts for less
    noise_rate=0.01,
    noise_cap=25,  # a square counts for at most so many times the variance of the noise
    noise_floor=0.01,  # the least standard deviation of the noise, in units
    noise_count=8,  # before so many measurements, that is 1
    step_loss=0.1,  # the share of a step's square that is added to the model's loss
    step_group_run=3,  # a step within so many measurements of a new group is that group's
    step_fast_share=0.75,  # of any other, this goes to the fast bias and the rest to the level
    largest_jump=1e6,  # of a weight's variance, at a step or a stop
    # The regressions
    growth=1.0002,  # of their variances in a step
    variance_floor=1e-8,  # of their noise, over the unit's square and over their own variance
    slow_mean_rate=0.005,  # of the measurements' two moving means
    fast_mean_rate=0.1,
    most_ahead=3,  # usual delays over which the last change is extrapolated
    # The average of the experts
    loss_rate=0.03,  # of their recent mean square errors
    long_rate=0.001,  # of their longer record
    long_weight=10,  # of that beside the recent one
    sharpness=10,  # an expert's weight is its loss to minus this power
    sharpness_rate=0.5,  # which starts at 1, and rises by this for each scored measurement
    stray_cap=30,  # an expert pays at most so many times its loss for straying
    first_weight=0.7,  # the most that the last measurement has, before any expert is scored
    first_reach=4,  # halved where its square gap from the filter is so many of the model's
    upset_count=10,  # after so many scored measurements
    upset_ratio=4,  # square errors beyond so many times the usual count for less
    step_ratio=8,  # and beyond so many for less still, if a step came after the estimate
    # Stops, and measurements that cease
    timing_rate=0.05,  # of the usual delay and the usual period
    timing_cap=3,  # one counts for at most so many times the usual
    idle_steps=3,  # periods of slack before time counts as a stop
    stop_periods=10,  # the default `stop_time`
    overdue_delays=3,  # a measurement is overdue after so many usual delays
    overdue_steps=5,  # and so many further steps
    fade_delays=20,  # usual delays over which the estimate then fades to 1/e
)


class Variances(NamedTuple):
    """For each kind of weight in a filter."""

    fast: float
    level: float
    group: float
    rule: float
    slope: float


class Regression(NamedTuple):
    """The prior variances of a regression's weights, by the kind of feature."""

    model: float  # the model and the filters
    change: float  # from one measurement to the next
    mean: float  # the way back to the measurements' moving means
    move: float  # of the inputs; 0 leaves them out
    locality: float  # how far it discounts samples while its errors are large


PRIORS = [Variances(1, 4, 4, 0.1, 0.1), Variances(4, 4, 4, 1, 1), Variances(100, 4, 10, 1, 1)]
PROCESS_NOISE = [
    Variances(2e-3, 2e-4, 1e-4, 1e-5, 1e-5),
    Variances(5e-2, 1e-3, 1e-3, 1e-3, 1e-3),
    Variances(10, 1e-2, 1e-2, 1e-2, 1e-2),
]
REGRESSIONS = [  # the last three leave the model out, which helps where it is poor
    Regression(1, 1, 0.05, 0, 0.5),
    Regression(1, 1, 0.05, 2, 0.5),
    Regression(0, 3, 0.05, 0, 0.5),
    Regression(0, 2, 0.05, 0.05, 0.5),
    Regression(0, 0.5, 0.05, 4, 0),
]
SMOOTHING = (1, 1, 1, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2)  # down the inputs' chain of lags
