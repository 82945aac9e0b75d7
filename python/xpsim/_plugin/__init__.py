"""The pytest plugin: one module a feature.

pytest loads these in every project that has xpsim installed, so each must be cheap to import and do nothing
until its option, fixture or marker is used.
"""

pytest_plugins = [
    "xpsim._plugin.alias",
]
