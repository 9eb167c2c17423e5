"""Frames and samples as arrays: the same memory, for as long as Python holds it."""

import gc
import pickle
import pkgutil
import weakref

import numpy as np
import pytest

import frameweft as fw
from frameweft import _arrays, _native
from frameweft._process import open_device


def noise(shape, dtype="u1"):
    """It ends well before the end of a page, so that the engine can borrow it."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.empty(size + 4096, "u1")
    array = room[-_arrays.address_of(room) % 4096 :][:size].view(dtype).reshape(shape)
    array[...] = np.random.default_rng(1).integers(0, 200, shape)
    return array


def test_a_frame_shares_its_array_with_every_consumer():
    for shape, dtype, given, format in [
        ((5, 7), "u1", None, "gray"),
        ((5, 7, 3), "u1", None, "rgb24"),
        ((5, 7, 4), "u2", None, "rgba64le"),
        ((5, 7, 3), "u1", "bgr24", "bgr24"),
        ((5, 6, 2), "u1", "uyvy422", "uyvy422"),
        ((3, 5, 7), "f4", "gbrpf32le", "gbrpf32le"),
        ((3, 5, 7), "u2", "yuv444p10le", "yuv444p10le"),
    ]:
        array = noise(shape, dtype)
        frame = fw.Frame(array, format=given, time=0.5)
        assert (frame.format, frame.height, frame.time) == (format, 5, 0.5)
        for seen in np.asarray(frame), np.from_dlpack(frame), np.asarray(memoryview(frame)):
            assert _arrays.address_of(seen) == _arrays.address_of(array)
            assert np.array_equal(seen, array)
        assert not np.shares_memory(np.array(frame), array)
        assert np.array_equal(pickle.loads(pickle.dumps(frame)), array)


def test_planar_rgb_has_red_first_in_an_array_and_green_first_in_planes():
    array = noise((5, 7, 3), "f4")
    frame = fw.Frame(array)
    assert np.array_equal(np.asarray(frame), np.moveaxis(array, 2, 0))
    assert np.array_equal(frame.planes[0], array[..., 1])


def test_subsampled_planes():
    planes = [noise((5, 7)), noise((3, 4, 2))]
    frame = fw.Frame(planes, format="nv12")
    assert all(np.shares_memory(a, b) for a, b in zip(frame.planes, planes, strict=True))
    with pytest.raises(fw.InvalidError, match="format=rgb24"):
        np.asarray(frame)


def test_memory_lives_as_long_as_a_view_of_it():
    array = noise((5, 7, 3))
    expected, alive = array.copy(), weakref.ref(array)
    seen = np.from_dlpack(fw.Frame(array))
    del array
    gc.collect()
    assert alive() is not None
    assert np.array_equal(seen, expected)
    del seen
    assert alive() is None


def test_what_the_engine_cannot_borrow_is_copied():
    ends_a_page = noise((64, 64))
    for array in noise((5, 7, 3))[..., ::-1], noise((5, 7)).T, ends_a_page:
        seen = np.asarray(fw.Frame(array))
        assert np.array_equal(seen, array)
        assert not np.shares_memory(seen, array)


def test_dlpack_never_has_a_negative_stride_and_serves_old_consumers():
    array = noise((5, 7, 3))[::-1]
    array.flags.writeable = False
    frame = fw.Frame(array)
    assert np.shares_memory(np.asarray(frame), array)
    assert not np.asarray(frame).flags.writeable
    assert min(np.from_dlpack(frame).strides) > 0
    assert np.array_equal(np.from_dlpack(frame), array)
    assert "dltensor" in repr(fw.Frame(array[::-1]).__dlpack__())


def test_a_wrong_array_names_the_right_one():
    for pixels, format, message in [
        (noise((5, 7, 3), "f8"), None, r"uint8, uint16 or float32, but .* float64"),
        (noise((5, 7, 4)), "rgb24", r"rgb24 needs shape \(5, 7, 3\) and dtype uint8"),
        (noise((5, 7)), "rgb24", r"needs shape \(height, width, 3\)"),
        (noise((5, 7)), "yuv420p", "a list of 3 arrays"),
        ([noise((5, 7))] * 3, "yuv420p", r"plane 1 of yuv420p needs shape \(3, 4\)"),
        (noise((5, 7)), "rgb42", "rgb24"),
        (None, None, "must be an array, not NoneType"),
    ]:
        with pytest.raises(fw.InvalidError, match=message):
            fw.Frame(pixels, format=format)


def test_samples():
    for array in noise((2, 100), "f4"), noise((100, 2), "i2").T:
        block = fw.Samples(array, rate=8000, time=1.0)
        assert (block.channels, block.duration, block.time) == (2, 100 / 8000, 1.0)
        assert np.shares_memory(np.from_dlpack(block), array)
        assert np.array_equal(block, array)
        assert np.array_equal(pickle.loads(pickle.dumps(block)), array)
    with pytest.raises(fw.InvalidError, match="at most 512 channels"):
        fw.Samples(noise((1000, 2), "f4"), rate=8000)


def test_values_and_tensors():
    for value in True, -(2**40), 0.25:
        assert _native.pack_number(value).value() == value
    assert _native.pack_text("né").value() == "né"
    assert _native.pack_bytes(b"a\0b").value() == b"a\0b"
    assert _native.pack_object(noise, 0).value() is noise
    array = noise((4, 6), "i2")[::-1, ::2]
    seen = _arrays.unpack_tensor(_arrays.pack_tensor(array))
    assert np.shares_memory(seen, array)
    assert np.array_equal(seen, array)


def test_buffers():
    device = open_device("interpreter")
    assert device is open_device("interpreter")
    memory, seen = bytearray(4), bytearray(2)
    device.wrap(memory, True).write(b"xy", 1)
    assert memory == b"\0xy\0"
    with pytest.raises(fw.InvalidError):
        device.allocate(1).read(seen)
    with pytest.raises(fw.InvalidError, match="vulkan"):
        open_device("vulcan")


def test_only_the_listed_names_are_public_and_pickles_use_those():
    names = {module.name for module in pkgutil.iter_modules(fw.__path__)} | set(vars(fw))
    assert {name for name in names if name[0] != "_"} == {*fw.__all__, "bmf", "ray"}
    assert pickle.dumps(fw.InvalidError, 0).startswith(b"cframeweft\nInvalidError\n")
