"""A small array API library. Every function is right on NumPy, and wrong on some real device."""


def add_intercept(table):
    xp = table.__array_namespace__()
    ones = xp.ones((table.shape[0], 1), dtype=table.dtype)
    return xp.concat([ones, table], axis=1)


def share_of_total(counts):
    xp = counts.__array_namespace__()
    counts = xp.astype(counts, xp.float64)
    return counts / xp.sum(counts)


def largest(values, k):
    xp = values.__array_namespace__()
    return xp.sort(values)[::-1][:k]


def fill_missing(values, fill):
    xp = values.__array_namespace__()
    filled = xp.asarray(values, copy=True)
    filled[xp.isnan(values)] = fill
    return filled


def count_above(values, threshold):
    return sum(bool(value > threshold) for value in values)


def is_covariance(matrix):
    xp = matrix.__array_namespace__()
    try:
        xp.linalg.cholesky(matrix)
    except ValueError:
        return False
    return True


def smallest_label(labels):
    xp = labels.__array_namespace__()
    return int(xp.unique_counts(labels).values[0])
