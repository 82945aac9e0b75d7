def read(x):
    return float(x[0])
