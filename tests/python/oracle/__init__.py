"""Every function, compared with NumPy and with the standard's special cases."""
