"""NumPy arrays as sources, and `restore`."""

import weakref

import numpy as np
import pytest
import quantscope

VALUES = np.random.default_rng(0).standard_normal((192, 256)).astype(np.float32)
VIEWS = {
    "plain": VALUES,
    "transposed": VALUES.T,
    "stepped": VALUES[::3, 64::2],
    "reversed": VALUES[::-1, ::-2],
    "broadcast": np.broadcast_to(VALUES[0], (8, 256)),
    "permuted": VALUES.reshape(6, 32, 256).transpose(2, 0, 1),
    "half": VALUES.astype(np.float16),
    "double": VALUES.astype(np.float64),
    "big-endian": VALUES.astype(">f4"),
    "unaligned": np.frombuffer(b"x" + VALUES.tobytes(), np.float32, offset=1).reshape(VALUES.shape),
    "vector": VALUES[0],
    "empty": VALUES[:0],
}


@pytest.mark.parametrize("name", VIEWS)
def test_any_view_gives_the_figures_of_its_file(name, cli_table, same_tables):
    np.save("tensor.npy", np.ascontiguousarray(VIEWS[name]))
    same_tables(quantscope.analyze(VIEWS[name]).table, cli_table("analyze", "tensor.npy"))


@pytest.mark.parametrize("name", VIEWS)
def test_restore_rounds_any_view_as_defined(name):
    given = VIEWS[name]
    rows = (
        given.reshape(len(given), -1).astype(np.float32)
        if given.ndim > 1 and given.size
        else given.reshape(1, -1)
    )
    scales = np.abs(rows).max(1, keepdims=True, initial=0) / np.float32(127)
    expected = (np.rint(rows / scales) * scales).reshape(given.shape)
    restored = quantscope.restore(given, "int8:block=row")
    assert restored.dtype == given.dtype.newbyteorder("=")
    np.testing.assert_array_equal(restored, expected.astype(restored.dtype))


def test_restore_has_the_error_that_analyze_measures_in_every_format():
    formats = [name for name in quantscope.formats().table["format"] if name != "codebook"]
    assert len(formats) > 15
    for spec in [*formats, "nf4:rotate=64", "codebook:levels=-1,0,1"]:
        error = (quantscope.restore(VALUES, spec) - VALUES).astype(np.float64)
        measured = quantscope.analyze(VALUES, formats=[spec]).table["mse"][0]
        assert np.mean(error**2) == pytest.approx(measured, rel=1e-4), spec


def test_restore_takes_the_rows_along_an_axis():
    np.testing.assert_array_equal(
        quantscope.restore(VALUES, "int8:block=row", axis=-1),
        quantscope.restore(VALUES.T.copy(), "int8:block=row").T,
    )


def test_restore_keeps_what_is_not_finite():
    given = np.array([np.nan, -np.inf, 127, 1.4], np.float16)
    np.testing.assert_array_equal(quantscope.restore(given, "int8"), [np.nan, -np.inf, 127, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((np.arange(4), "nf4"), "int64"), (([1.0], "nf4"), "not a list"), ((VALUES[:, :7], "q4_0"), "32")],
)
def test_restore_refuses(arguments, message):
    with pytest.raises(quantscope.Error, match=message):
        quantscope.restore(*arguments)


def test_nested_names_ties_and_other_types_are_listed():
    table = quantscope.list(
        {"model": {"embed": VALUES, "head": VALUES}, "ids": [np.arange(3)], "epoch": 7}
    ).table
    assert dict(zip(table["tensor"], table["kind"], strict=True)) == {
        "ids.0": "buffer",
        "model.embed": "weight",
        "model.head": "buffer",
    }


def test_two_sources_and_activations_may_be_in_memory():
    assert quantscope.compare({"w": VALUES}, {"w": VALUES * np.float32(1.125)}).table["sqnr_db"] == [
        pytest.approx(20 * np.log10(8))
    ]
    inputs = np.zeros((1, 256), np.float32)
    inputs[0, 5] = 1
    error = (quantscope.restore(VALUES, "nf4") - VALUES)[:, 5]
    table = quantscope.analyze(VALUES, formats=["nf4"], importance=inputs).table
    assert table["weighted_sqnr_db"] == [
        pytest.approx(10 * np.log10((VALUES[:, 5] ** 2).sum() / (error**2).sum()))
    ]


def test_a_result_does_not_keep_its_arrays():
    array = VALUES.copy()
    alive = weakref.ref(array)
    result = quantscope.analyze(array)
    del array
    assert alive() is None
    assert result.table["elements"][0] == VALUES.size


class OnDevice:
    """An array that gives its values only as a copy in host memory, as one on a GPU does."""

    def __init__(self, values, copies):
        self.values, self.copies, self.shape, self.dtype = values, copies, values.shape, values.dtype

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, dl_device, **others):
        assert dl_device == (1, 0)
        copy = self.values.copy()
        self.copies.append((weakref.ref(copy), sum(alive() is not None for alive, _ in self.copies)))
        return copy.__dlpack__(**others)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="NumPy cannot copy from a device")
def test_tensors_on_a_device_are_copied_once_and_not_kept():
    copies = []
    on_host = {f"w{i}": np.tile(VALUES, (2, 2)) + i for i in range(12)}
    result = quantscope.analyze(
        {name: OnDevice(values, copies) for name, values in on_host.items()}, threads=1
    )
    assert result.table == quantscope.analyze(on_host).table
    assert len(copies) == 12
    assert max(others for _, others in copies) == 1
    assert all(alive() is None for alive, _ in copies)
