"""What a ridge regression would answer for each training row had it not seen that row, without fitting it again."""

import numpy as np

LEAST_PENALTY = 1e-11  # of a column's sum of squares, so that dependent columns can be solved for
TRUSTED = 0.2  # the least share of a row's fit that must come from other rows before `fitted` is relied on


def left_out(
    design_with_ones: np.ndarray,
    answers: np.ndarray,
    weights: np.ndarray | None,
    penalties_per_column: np.ndarray,
    fitted: np.ndarray,
) -> np.ndarray:
    """For the model that minimises `Σ weight * error² + Σ penalty * coefficient²`.

    `fitted` holds that model's answers for its own rows. It, `answers` and the result are (rows, outputs).
    """
    rows, columns = design_with_ones.shape
    roots = np.sqrt(np.ones(rows) if weights is None else weights.astype(np.float64))[:, None]
    design, wanted = design_with_ones * roots, answers * roots
    penalties = np.ravel(penalties_per_column) + LEAST_PENALTY * np.einsum("rc,rc->c", design, design) + 1e-30
    if columns > rows:
        design /= np.sqrt(penalties)
        to_residuals = np.linalg.inv(design @ design.T + np.eye(rows))
        from_others, residuals = np.diag(to_residuals), to_residuals @ wanted
    else:
        whitened = design @ np.linalg.inv(np.linalg.cholesky(design.T @ design + np.diag(penalties))).T
        from_others = 1 - np.einsum("rc,rc->r", whitened, whitened)
        residuals = wanted - whitened @ (whitened.T @ wanted)
    from_others = np.maximum(from_others, 1e-15)[:, None]
    # Dividing by a small share would magnify the rounding in `fitted`, so such rows use the residuals found here.
    errors = np.where(from_others >= TRUSTED, answers - fitted, residuals / np.maximum(roots, 1e-30))
    return (answers - errors / from_others).astype(np.float32)
