"""The test that report.json and baseline.json were recorded from."""

import os

from library import read

import xpsim as xp

x = xp.ones(3, device=xp.Device("device1"))


def test_reads():
    for _ in range(int(os.environ.get("READS", 2))):
        read(x)
    x.to_device(xp.Device("cpu"))
