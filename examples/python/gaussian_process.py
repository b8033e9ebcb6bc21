"""Regression with a Gaussian process. The covariances go to the GPU once, and only vectors come back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import tephrite

Array = NDArray[np.float64]


class Prediction(NamedTuple):
    means: Array
    variances: Array
    log_likelihood: float


def covariances(points: Array, others: Array, length: float) -> Array:
    """The squared exponential, with a variance of 1 at each point."""
    return np.exp(-0.5 * (np.subtract.outer(points, others) / length) ** 2)


def predict(among: Array, between: Array, observed: Array, noise: float) -> Prediction:
    """From the covariances among the observed points, those between them and the new ones, and the noise's variance."""
    k = tephrite.to_device(among)
    k.diagonal()[...] += noise
    factor = tephrite.cholesky(k, lower=True, overwrite_a=True)
    z = tephrite.solve_triangular(factor, observed, lower=True)
    v = tephrite.solve_triangular(factor, tephrite.to_device(between), lower=True, overwrite_b=True)

    means = np.asarray(z @ v)
    variances = 1 - np.asarray(tephrite.norm(v, axis=0)) ** 2
    half_log_det = np.log(np.asarray(factor.diagonal())).sum()
    return Prediction(means, variances, -float(z @ z) / 2 - half_log_det - len(z) * np.log(2 * np.pi) / 2)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    points, new_points = generator.uniform(0, 10, 300), np.linspace(0, 10, 50)
    observed = np.sin(points) + 0.1 * generator.standard_normal(300)
    found = predict(covariances(points, points, 1), covariances(points, new_points, 1), observed, noise=0.01)
    deviations = np.abs(found.means - np.sin(new_points)) / np.sqrt(found.variances)
    print(
        f"log-likelihood {found.log_likelihood:.1f}; the truth is within {deviations.max():.1f} standard deviations"
    )
    assert deviations.max() < 4
