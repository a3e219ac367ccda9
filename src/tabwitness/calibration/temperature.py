"""Temperature, vector and matrix scaling: a softmax of rescaled log-probabilities."""

import numpy as np

from tabwitness.calibration.scores import Examples, Parameters, log_softmax
from tabwitness.stats.arrays import Floats

# Plain vector and matrix scaling have no penalty, and so no finite fit for an absent class.
_FAINT = 0.05
_MOST_STEPS = 100
# A step that gains less than this share of the loss changes no printed digit.
_SETTLED = 1e-7


def _targets(examples: Examples) -> Floats:
    """The truth with one imagined row spread over all classes, so that separation has a fit."""
    classes, rows = examples.logs.shape
    smoothing = 1 / (examples.weights.sum() + 1)
    targets = np.full((classes, rows), smoothing / classes)
    targets[examples.truth, np.arange(rows)] += 1 - smoothing
    return targets


def fit_temperature(examples: Examples) -> Parameters:
    """Newton's method on a convex loss, kept between bounds that close in on the answer."""
    logs, weights = examples.logs, examples.weights
    wanted = weights @ np.einsum("kn,kn->n", _targets(examples), logs)
    sharpness, low, high = 1.0, 0.0, np.inf
    for _ in range(_MOST_STEPS):
        tilted = np.exp(log_softmax(sharpness * logs)) * logs
        means = tilted.sum(axis=0)
        slope = weights @ means - wanted
        curvature = weights @ (np.einsum("kn,kn->n", tilted, logs) - means**2)
        if slope**2 <= _SETTLED * max(curvature, _SETTLED):
            break
        low, high = (low, sharpness) if slope > 0 else (sharpness, high)
        tried = sharpness - slope / max(curvature, _SETTLED)
        sharpness = tried if low < tried < high else (low + high) / 2
    return {"sharpness": np.array([sharpness])}


def apply_temperature(fitted: Parameters, logs: Floats) -> Floats:
    return np.exp(log_softmax(fitted["sharpness"][0] * logs))


def _tempered(fitted: Parameters, logs: Floats) -> Floats:
    """After the temperature, and mixed with a little of the uniform, which bounds the logs."""
    smoothing = fitted["doubt"][0]
    return np.asarray(
        np.log((1 - smoothing) * apply_temperature(fitted, logs) + smoothing / len(logs))
    )


def _moved(logs: Floats, change: Floats, bias: Floats) -> Floats:
    """`change` is a matrix, or just its diagonal."""
    moves = change @ logs if change.ndim == 2 else change[:, None] * logs
    return log_softmax(logs + moves + bias[:, None])


def apply_linear(fitted: Parameters, logs: Floats) -> Floats:
    return np.exp(_moved(_tempered(fitted, logs), fitted["change"], fitted["bias"]))


def _fit_linear(examples: Examples, on_change: Floats, on_bias: float) -> Parameters:
    """The penalties multiply squares that are added to the summed log loss."""
    from scipy.optimize import minimize

    weights, classes = examples.weights, len(examples.logs)
    fitted = fit_temperature(examples) | {"doubt": np.array([1 / (weights.sum() + 1)])}
    logs, wanted = _tempered(fitted, examples.logs), _targets(examples) * weights
    penalty = np.append(on_change, np.full(classes, on_bias))

    def totals(by_class: Floats, features: Floats) -> Floats:
        full = on_change.ndim == 2
        change = by_class @ features.T if full else np.einsum("kn,kn->k", by_class, features)
        return np.append(change, by_class.sum(axis=1))

    def parts(values: Floats) -> tuple[Floats, Floats]:
        return values[:-classes].reshape(on_change.shape), values[-classes:]

    # In units of its own curvature, every parameter settles at about the same pace.
    start = np.exp(logs)
    unit = 1 / np.sqrt(totals(weights * start * (1 - start), logs**2) + 2 * penalty)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        values = scaled * unit
        moved = _moved(logs, *parts(values))
        slope = totals(np.exp(moved) * weights - wanted, logs) + 2 * penalty * values
        return float(penalty @ values**2 - np.vdot(wanted, moved)), slope * unit

    found = minimize(
        loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B",
        options={"maxiter": _MOST_STEPS, "ftol": _SETTLED},
    )  # fmt: skip
    change, bias = parts(found.x * unit)
    return fitted | {"change": change, "bias": bias}


def fit_vector(examples: Examples) -> Parameters:
    return _fit_linear(examples, np.full(len(examples.logs), _FAINT), _FAINT)


def fit_matrix(examples: Examples) -> Parameters:
    return _fit_linear(examples, np.full((len(examples.logs),) * 2, _FAINT), _FAINT)


def fit_structured_matrix(examples: Examples) -> Parameters:
    """Each kind of parameter is penalised by how many of that kind there are."""
    classes = len(examples.logs)
    penalty = np.where(np.eye(classes, dtype=bool), classes, classes * (classes - 1.0))
    return _fit_linear(examples, penalty, classes)
