"""The same library, portable."""


def add_intercept(table):
    xp = table.__array_namespace__()
    ones = xp.ones((table.shape[0], 1), dtype=table.dtype, device=table.device)
    return xp.concat([ones, table], axis=1)


def share_of_total(counts):
    xp = counts.__array_namespace__()
    defaults = xp.__array_namespace_info__().default_dtypes(device=counts.device)
    counts = xp.astype(counts, defaults["real floating"])
    return counts / xp.sum(counts)


def largest(values, k):
    xp = values.__array_namespace__()
    return xp.flip(xp.sort(values))[:k]


def fill_missing(values, fill):
    xp = values.__array_namespace__()
    return xp.where(xp.isnan(values), fill, values)


def count_above(values, threshold):
    xp = values.__array_namespace__()
    return int(xp.count_nonzero(values > threshold))


def is_covariance(matrix):
    xp = matrix.__array_namespace__()
    try:
        return bool(xp.all(xp.isfinite(xp.linalg.cholesky(matrix))))
    except ValueError:
        return False


def smallest_label(labels):
    xp = labels.__array_namespace__()
    return int(xp.min(labels))
