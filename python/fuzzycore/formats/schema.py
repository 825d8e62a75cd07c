"""What a model file holds of each class. These names are the format, whatever the code says.

A field that has another name in the code is written `saved=attribute`. To save a
further field, list it here and give it a default for the files that lack it.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    home: str
    """The class, as `module.Name` within the package."""
    arguments: str
    """Given to the constructor, and kept by the object under the same names."""
    fitted: str = ""
    """Set on the object afterwards, where it has them."""


_COLUMNS = "n_features_in_ feature_names_in_"
_WINDOWS = "n_features_in_ window_shape_"
_LSEBPNN = "hidden_layer_sizes n_networks input_noise ridge forgetting max_epochs max_steps"
_LSEBPNN_FITTED = f"{_COLUMNS} mean_ scale_ layers_ solver_ prior_ loss_curve_"

SCHEMA = {
    "Sets": Entry(
        "model.sets.Sets",
        "inputs means mean_spreads sigmas shapes outlines=parameters heights names",
    ),
    "OutputSets": Entry(
        "model.output_sets.OutputSets", "sets index negated implication aggregation points"
    ),
    "Levels": Entry("model.levels.Levels", "shrink weights"),
    "FuzzySystem": Entry(
        "model.system.FuzzySystem",
        "sets rules consequents consequent_spreads slopes input_noise tnorm levels input_names "
        "output_names extra_terms negated either=is_or weights omitted tconorm lower_noise "
        "consequent_names output_sets defuzzifier input_ranges output_ranges fallback "
        "at_least at_most coverage",
    ),
    "Calibration": Entry("model.calibration.Calibration", "scores spread time_order"),
    "ColumnValidity": Entry("model.validity.ColumnValidity", "limits missing codes observed"),
    "Validity": Entry("model.validity.Validity", "columns targets"),
    "Filter": Entry("model.filters.Filter", "name column taps reading_range"),
    "Sampling": Entry("model.sampling.Sampling", "period phase"),
    "Dynamics": Entry("model.dynamics.Dynamics", "step_responses delays period warm_up"),
    "WarmStart": Entry(
        "model.warm_start.WarmStart",
        "columns origins scales covariances variances errors weights priors signal spacing "
        "longest_runs",
    ),
    "Support": Entry(
        "model.support.Support",
        "slack gap_inputs gaps origins inverse_scales axes centres precisions off_axes",
    ),
    "Predictor": Entry(
        "model.predictor.Predictor",
        "system training_range provenance columns categories lags baseline calibration targets "
        "validity filters sampling dynamics warm_starts monotonic bounds support",
    ),
    "SoftSensor": Entry(
        "online.sensor.SoftSensor",
        "model coverage method output limits max_correction max_adaptation input_limits stop_time "
        "max_pending max_groups state",
    ),
    "RecursiveLeastSquares": Entry(
        "learning.least_squares.RecursiveLeastSquares", "n_features ridge forgetting", "factor_"
    ),
    "FuzzyRegressor": Entry(
        "estimators.regressor.FuzzyRegressor",
        "kind n_rules init radius consequent tnorm input_noise levels weighting solver max_epochs "
        "lags calibrate time_order screen missing_codes valid_ranges n_jobs random_state "
        "readable monotonic_cst bounds locked max_shift",
        f"predictor_ {_COLUMNS} sized_at_ weight_seen_ loss_curve_ sample_ recent_ anchor_ "
        "rehearsal_",
    ),
    "GreyBoxRegressor": Entry(
        "estimators.grey_box.GreyBoxRegressor",
        "estimator baseline",
        f"estimator_ predictor_ {_COLUMNS}",
    ),
    "FuzzyCMeans": Entry(
        "estimators.clustering.FuzzyCMeans",
        "n_clusters m max_iter tol random_state",
        f"{_COLUMNS} cluster_centers_ objective_ n_iter_ labels_",
    ),
    "FactorialAnfis": Entry(
        "doe.FactorialAnfis",
        "width_ratio width_divisor max_epochs search ratio_grid divisor_grid goal ridge folds "
        "random_state",
        f"predictor_ {_COLUMNS} best_epoch_ validation_mse_ ridge_ width_ratio_ width_divisor_ "
        "trials_",
    ),
    "GridAnfis": Entry(
        "doe.GridAnfis",
        "n_sets max_epochs folds random_state",
        f"predictor_ {_COLUMNS} best_epoch_ validation_mse_",
    ),
    "ResponseSurface": Entry(
        "doe.ResponseSurface",
        "selection alpha",
        f"factors_ {_COLUMNS} terms_ coef_ labels_ aliased_ r2_ adjusted_r2_ rmse_ anova_ "
        "standard_errors_ p_values_",
    ),
    "TanhNetwork": Entry(
        "doe.TanhNetwork",
        "hidden n_starts max_epochs patience random_state",
        f"factors_ {_COLUMNS} layers_ validation_mse_",
    ),
    "SignalCleaner": Entry(
        "diagnosis.SignalCleaner",
        "limits stuck_run spike_height",
        f"{_WINDOWS} centers_ resolutions_ stuck_runs_ limits_ hard_limits_",
    ),
    "SpectralFeatures": Entry(
        "diagnosis.SpectralFeatures",
        "n_bands n_envelope_bands",
        f"{_WINDOWS} edges_ envelope_edges_ silence_=variance_floor_",
    ),
    "FLSDDAE": Entry(
        "diagnosis.FLSDDAE",
        "hidden_layer_sizes n_sets noise variational fine_tune false_alarms max_epochs max_steps "
        "random_state",
        f"{_COLUMNS} mean_ scale_ peaks_ offsets_ loss_curve_ encoder_ decoder_ tuned_ landmarks_ "
        "limits_",
    ),
    "LSEBPNNClassifier": Entry(
        "diagnosis.LSEBPNNClassifier",
        f"{_LSEBPNN} q n_neighbors random_state",
        f"{_LSEBPNN_FITTED} classes_ calibration_",
    ),
    "LSEBPNNRegressor": Entry(
        "diagnosis.LSEBPNNRegressor",
        f"{_LSEBPNN} random_state",
        f"{_LSEBPNN_FITTED} target_mean_ target_scale_",
    ),
    "FaultDiagnoser": Entry(
        "diagnosis.FaultDiagnoser",
        "cleaner features encoder classifier copies speed_change snr_db random_state",
        f"{_WINDOWS} channel_names_ rate_ cleaner_ features_ encoder_ classes_ "
        "usual_=mean_features_ classifier_ most_ties_ is_noise_like_",
    ),
}


def attributes(fields: str) -> dict[str, str]:
    """The name in the code, by the name in the file."""
    pairs = (field.partition("=") for field in fields.split())
    return {saved: attribute or saved for saved, _, attribute in pairs}
