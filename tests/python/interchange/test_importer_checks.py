import ctypes

import c_structs as c
import numpy as np
import pytest
from partners import partner

import xpsim as xp
from xpsim import arrow
from xpsim.testing import check_arrow_importer, check_arrow_stream_importer, check_dlpack_importer

CPU = xp.Device("cpu")


def test_xpsim_breaks_no_rule_and_refuses_only_what_it_must():
    pa = partner("pyarrow")
    reports = [
        check_arrow_importer(lambda offer: pa.array(arrow.to_device(offer, CPU))),
        check_arrow_importer(lambda offer: pa.record_batch(arrow.to_device(offer, CPU)), record_batches=True),
    ]
    assert [(report.findings, list(report.refused)) for report in reports] == [([], ["unknown device"])] * 2
    report = check_arrow_stream_importer(lambda offer: pa.chunked_array(arrow.to_device(offer, CPU)))
    assert (report.findings, list(report.refused)) == ([], ["error", "error without text", "unknown device"])
    report = check_dlpack_importer(xp.from_dlpack)
    assert (report.findings, list(report.refused)) == ([], ["newer major version", "unknown device"])
    assert "type 99" in report.refused["unknown device"]
    assert "unknown device" in check_dlpack_importer(lambda offer: xp.from_dlpack(offer, device=CPU)).accepted
    assert check_arrow_importer(arrow.asarray)
    assert check_arrow_stream_importer(arrow.asarray)


def test_real_importers_raise_no_alarm():
    pa, na = partner("pyarrow"), partner("nanoarrow")
    assert check_dlpack_importer(np.from_dlpack)
    assert check_dlpack_importer(lambda offer: np.from_dlpack(offer, device="cpu", copy=True))
    assert check_arrow_importer(pa.array)
    assert check_arrow_importer(pa.record_batch, record_batches=True)
    assert check_arrow_importer(lambda offer: na.Array(na.c_array(offer)))
    assert check_arrow_stream_importer(pa.table, record_batches=True)
    assert check_arrow_stream_importer(lambda offer: na.ArrayStream(offer).read_all())


def dlpack_importer(mistake):
    """An importer of contiguous 1-D int32 tensors."""

    def importer(offer):
        unordered = mistake == "passes -1" and offer.__dlpack_device__()[0] == 2
        capsule = offer.__dlpack__(max_version=(1, 0), stream=-1 if unordered else None)
        if c.name_of(capsule) != c.VERSIONED:
            raise BufferError
        managed = c.inside(capsule, c.Versioned) if mistake == "does not rename" else c.consume(capsule)
        deleted = []

        def delete():
            if managed.deleter and not deleted:
                deleted.append(managed.deleter(ctypes.addressof(managed)))

        try:
            tensor = managed.tensor
            if managed.major != 1 and mistake != "ignores the version":
                raise BufferError
            if (tensor.ndim, tensor.code, tensor.bits) != (1, 0, 32) or tensor.strides[0] != 1:
                raise BufferError
            if mistake == "deletes early":
                delete()
            address = tensor.data + (0 if mistake == "ignores byte_offset" else tensor.byte_offset)
            read = ctypes.string_at if mistake == "reads on the host" else offer.read
            return np.frombuffer(read(address, 4 * tensor.shape[0]), np.int32)
        finally:
            if mistake != "never deletes":
                delete()

    return importer


@pytest.mark.parametrize(
    ("mistake", "rules"),
    [
        (None, set()),
        ("never deletes", {"never_released"}),
        ("does not rename", {"released_twice"}),
        ("deletes early", {"used_after_release"}),
        ("reads on the host", {"read_device_memory"}),
        ("passes -1", {"did_not_wait"}),
        ("ignores byte_offset", {"wrong_values"}),
        ("ignores the version", {"missed_failure"}),
    ],
)
def test_a_dlpack_importer_is_told_the_rule_that_it_broke(mistake, rules):
    report = check_dlpack_importer(dlpack_importer(mistake))
    assert report.rules == rules, report
    assert bool(report) == (not rules)


def arrow_importer(mistake):
    """An importer of int32 arrays without nulls."""

    def importer(offer):
        if offer.name not in ("plain", "offset", "simulated device", "CUDA event"):
            raise TypeError
        placed = c.inside(offer.__arrow_c_device_array__()[1], c.ArrowDeviceArray)
        array = c.ArrowArray.from_buffer_copy(placed.array)
        if mistake != "copies for a move":
            placed.array.release = None
        try:
            if placed.sync_event and mistake != "does not wait":
                event = ctypes.c_void_p.from_address(placed.sync_event).value
                offer.wait(placed.sync_event if mistake == "waits on the pointer" else event)
            read = ctypes.string_at if mistake == "reads on the host" else offer.read
            first = 0 if mistake == "ignores the offset" else array.offset
            return np.frombuffer(read(array.buffers[1] + 4 * first, 4 * array.length), np.int32)
        finally:
            if mistake != "never releases":
                c.Callback(array.release)(ctypes.addressof(array))

    return importer


@pytest.mark.parametrize(
    ("mistake", "rules"),
    [
        (None, set()),
        ("never releases", {"never_released"}),
        ("copies for a move", {"released_twice"}),
        ("reads on the host", {"read_device_memory"}),
        ("does not wait", {"did_not_wait"}),
        ("waits on the pointer", {"did_not_wait"}),
        ("ignores the offset", {"wrong_values"}),
    ],
)
def test_an_arrow_importer_is_told_the_rule_that_it_broke(mistake, rules):
    report = check_arrow_importer(arrow_importer(mistake))
    assert report.rules == rules, report


def test_a_stream_error_taken_for_the_end_is_reported():
    def importer(offer):
        stream = arrow.to_device(offer, CPU)
        with pytest.raises((BufferError, StopIteration)):
            while True:
                next(stream)

    report = check_arrow_stream_importer(importer)
    assert [(finding.rule, finding.offer) for finding in report.findings] == [
        ("missed_failure", "error"),
        ("missed_failure", "error without text"),
    ]


def test_an_importer_that_refuses_everything_does_not_pass():
    report = check_dlpack_importer(lambda offer: offer.misspelt)
    assert report.rules == {"refused_plain_export"}
    assert "misspelt" in str(report)


def test_misuse_of_a_check_is_an_error_and_not_a_finding():
    with pytest.raises(ValueError, match="negative strides"):
        check_dlpack_importer(np.from_dlpack, skip=["negative"])
    with pytest.raises(TypeError, match="returned a"):
        check_dlpack_importer(lambda offer: object())
    offers = []
    check_dlpack_importer(offers.append, skip="plain")
    assert "plain" not in [offer.name for offer in offers]
    with pytest.raises(BufferError, match="is over"):
        np.from_dlpack(offers[0])


def test_an_interrupt_stops_a_check_and_the_next_one_works():
    def interrupted(offer):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check_dlpack_importer(interrupted)
    assert check_dlpack_importer(np.from_dlpack)
