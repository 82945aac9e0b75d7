"""The pytest plugin: one module a feature.

pytest loads these in every project that has xpsim installed, so each must be cheap to import and do nothing
until its option, fixture or marker is used.
"""

pytest_plugins = [
    "xpsim._plugin.alias",
    "xpsim._plugin.baseline",
    "xpsim._plugin.budget",
    "xpsim._plugin.detectors",
    "xpsim._plugin.devices",
    "xpsim._plugin.report",
    "xpsim._plugin.seed",
]
