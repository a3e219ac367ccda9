"""Eigenvectors of a much coarser graph, carried back and corrected by multigrid cycles."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tabwitness.stats.arrays import Floats
from tabwitness.structure.spectral.solvers.laplacian import (
    SHIFT,
    Laplacian,
    block_width,
    ritz_pairs,
)

# Coarsening stops at this many nodes, which factorise quickly even if all are linked.
COARSEST = 2_500
# Nodes are grouped only along links with at least this share of the node's strongest weight.
STRONG = 0.1
# Smoothing the interpolation makes it far more accurate. But where a node then draws on more
# groups than this on average, as in many dimensions, the coarse graph would fill in.
SPREAD = 4.0
# A vector has settled when a cycle can lower its eigenvalue by less than this share of the gap to
# the eigenvalues outside the block. That share is about the part of it outside the true subspace.
OUTSIDE = 1e-4
# Eigenvalues closer than this share of their size are a tie.
TIE = 0.01
ROUNDS = 100


@dataclass(frozen=True)
class _Level:
    matrix: Any
    damping: Floats  # a Jacobi sweep adds this times the residual
    up: Any  # interpolates from the next coarser level


class _Hierarchy:
    def __init__(self, laplacian: Laplacian) -> None:
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import splu

        matrix: Any = laplacian.matrix
        null = self.null = laplacian.null
        self.levels: list[_Level] = []
        self.mass: Any = eye_array(len(null), format="csr")
        while len(null) > COARSEST:
            level, null = _coarsen(matrix, null)
            self.levels.append(level)
            down = level.up.T.tocsr()
            matrix, self.mass = down @ (matrix @ level.up), down @ (self.mass @ level.up)
        self.coarsest = matrix
        self.factors = splu((matrix + SHIFT * self.mass).tocsc())

    def start(self, width: int, random: np.random.Generator) -> Floats:
        """The coarsest graph's eigenvectors on the finest, with random ones for any it lacks."""
        block = random.normal(size=(self.coarsest.shape[0], 2 * width))
        block = self._inverse_iteration(block)[:, 1 : width - 1]
        for level in reversed(self.levels):
            block = level.up @ block
            block -= level.damping * (level.matrix @ block)
        # Some are always random, to find what the coarse graph cannot see.
        noise = random.normal(size=(len(block), width - block.shape[1]))
        noise -= np.outer(self.null, self.null @ noise)
        return np.hstack([block, self.cycle(noise)])

    def _inverse_iteration(self, block: Floats) -> Floats:
        for _ in range(6):
            block = np.linalg.qr(self.factors.solve(self.mass @ block))[0]
        mix = ritz_pairs(block.T @ (self.coarsest @ block), block.T @ (self.mass @ block))[1]
        return block @ mix

    def cycle(self, residuals: Floats, depth: int = 0) -> Floats:
        """Roughly L⁻¹ times the residuals: smooth, correct on the coarser graph, smooth again."""
        if depth == len(self.levels):
            return np.ascontiguousarray(self.factors.solve(residuals))
        level = self.levels[depth]
        guess = level.damping * residuals
        left = level.matrix @ guess
        left -= residuals
        guess -= level.up @ self.cycle(level.up.T @ left, depth + 1)
        left = level.matrix @ guess
        left -= residuals
        left *= level.damping
        guess -= left
        return guess


def _coarsen(matrix: Any, null: Floats) -> tuple[_Level, Floats]:
    """Group linked nodes, so that the coarser graph has the same null vector."""
    from pyamg.aggregation import fit_candidates, standard_aggregation
    from pyamg.strength import classical_strength_of_connection
    from scipy.sparse import csr_array, diags_array

    links = csr_array(matrix - diags_array(matrix.diagonal()))
    groups = standard_aggregation(classical_strength_of_connection(links, STRONG))[0]
    up, coarse_null = fit_candidates(groups, null[:, None])
    up = csr_array(up)
    # Gershgorin's bound, scaled by the null vector, keeps every sweep from overshooting.
    damping = 1.6 * null / (abs(matrix) @ null)
    smoothed = csr_array(up - diags_array(damping) @ (matrix @ up))
    if smoothed.nnz <= SPREAD * len(null):
        up = smoothed
    return _Level(matrix, damping[:, None], up), coarse_null.ravel()


def multilevel(
    laplacian: Laplacian, count: int, random: np.random.Generator
) -> tuple[Floats, Floats, bool]:
    """Eigenvalues, eigenvectors, and whether they settled.

    Each round takes the best vectors in the span of the last ones, their corrections and the last
    step (LOBPCG). SciPy's stops on the plain residual, which says little when λ is a millionth.
    """
    hierarchy, width = _Hierarchy(laplacian), block_width(count)
    values, vectors, images = laplacian.ritz(hierarchy.start(width, random))
    steps: list[Floats] = []
    for done in range(ROUNDS):
        residuals = images - vectors * values
        corrections = hierarchy.cycle(residuals)
        gains = np.einsum("ij,ij->j", residuals, corrections)[:count]
        gaps = np.maximum(values[-1] - values[:count], TIE * values[:count])
        if settled := done > 1 and bool((gains <= OUTSIDE * gaps + 1e-15).all()):
            break
        del residuals
        corrections -= np.outer(laplacian.null, laplacian.null @ corrections)
        values, vectors, step = _improved(laplacian, values, vectors, [corrections, *steps])
        steps, images = [step], laplacian.matrix @ vectors
    return values[:count], vectors[:, :count], settled


def _improved(
    laplacian: Laplacian, values: Floats, vectors: Floats, directions: list[Floats]
) -> tuple[Floats, Floats, Floats]:
    """Rayleigh-Ritz on the vectors and further directions, without copying them into one block."""
    blocks, width = [vectors, *directions], len(values)
    spans = [slice(at * width, (at + 1) * width) for at in range(len(blocks))]
    stiffness, gram = np.zeros((2, len(blocks) * width, len(blocks) * width))
    stiffness[spans[0], spans[0]], gram[spans[0], spans[0]] = np.diag(values), vectors.T @ vectors
    for at, block in enumerate(directions, 1):
        images = laplacian.matrix @ block
        for span, other in zip(spans[: at + 1], blocks, strict=False):
            for table, right in (stiffness, images), (gram, block):
                table[span, spans[at]] = other.T @ right
                table[spans[at], span] = table[span, spans[at]].T
    values, mix = ritz_pairs(stiffness, gram)
    step = directions[0] @ mix[spans[1], :width]
    for span, block in zip(spans[2:], directions[1:], strict=True):
        step += block @ mix[span, :width]
    vectors = vectors @ mix[spans[0], :width]
    vectors += step
    return values[:width], vectors, step
