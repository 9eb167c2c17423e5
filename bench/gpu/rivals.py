"""The `convert` and `tensor` chains in PyTorch and NPP, each in the forms that might be fastest.

Every form gets all the resident frames as one batch, so that none pays for launching kernels.
"""

import ctypes
import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.nn import functional

WIDTH, HEIGHT = 1920, 1080
SMALL = (360, 640)
ROUNDS = 15
RESIDENT_BYTES = 1 << 30

Tensor = Any


class Result(NamedTuple):
    name: str
    seconds: float  # For one frame.
    worst: float  # Its largest difference from Frameweft's frame, in 8-bit codes.


def _seconds(run: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        run()  # Keeps the GPU busy while the next one is launched.
        start.record()
        run()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1000)
    return float(statistics.median(times))


def _bytes(data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8).cuda()


def _planes(frame: bytes, shift: int) -> list[Tensor]:
    """Each plane, as a batch of copies."""
    count = RESIDENT_BYTES // len(frame) + 1
    shapes = [(HEIGHT, WIDTH), *2 * [(HEIGHT >> shift, WIDTH >> shift)]]
    parts = _bytes(frame).split([height * width for height, width in shapes])
    return [part.view(shape).repeat(count, 1, 1) for part, shape in zip(parts, shapes, strict=True)]


def copy_rate() -> float:
    """The bytes a second that CUDA's copy reads and writes."""
    source = torch.randint(256, (RESIDENT_BYTES,), dtype=torch.uint8, device="cuda")
    copy = torch.empty_like(source)
    return 2 * RESIDENT_BYTES / _seconds(lambda: copy.copy_(source))


def _rgb(y: Tensor, u: Tensor, v: Tensor) -> list[Tensor]:
    """BT.601 in limited range, from codes to codes."""
    y, u, v = 1.164384 * (y - 16), u - 128, v - 128
    return [y + 1.596027 * v, y - 0.391762 * u - 0.812968 * v, y + 2.017232 * u]


def _codes(planes: list[Tensor], dtype: object) -> list[Tensor]:
    return [(c + 0.5).clamp(0, 255).to(dtype) for c in _rgb(*(p.float() for p in planes))]


def _rgba_stacked(planes: list[Tensor]) -> Tensor:
    return torch.stack([*_codes(planes, torch.uint8), torch.full_like(planes[0], 255)], dim=-1)


def _rgba_in_words(planes: list[Tensor]) -> Tensor:
    r, g, b = _codes(planes, torch.int32)
    return r | g << 8 | b << 16 | -(1 << 24)


class _Size(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device_and_sizes", ctypes.c_int * 4),
        ("shared_bytes", ctypes.c_size_t),
        ("capability_and_flags", ctypes.c_int * 4),
    )


def _npp(planes: list[Tensor]) -> Callable[[list[Tensor]], Tensor]:
    """The whole batch is one tall picture."""
    library = ctypes.CDLL(f"libnppicc.so.{torch.version.cuda.split('.')[0]}")
    card = torch.cuda.get_device_properties(0)
    context = _StreamContext(
        torch.cuda.current_stream().cuda_stream,
        (0, card.multi_processor_count, card.max_threads_per_multi_processor, 1024),
        48 * 1024,
        (card.major, card.minor, 0, 0),
    )
    out = torch.empty((*planes[0].shape, 4), dtype=torch.uint8, device="cuda")

    def convert(source: list[Tensor]) -> Tensor:
        pointers = (ctypes.c_void_p * 3)(*(plane.data_ptr() for plane in source))
        size = _Size(WIDTH, HEIGHT * len(out))
        status = library.nppiYCbCrToRGB_8u_P3C4R_Ctx(
            pointers, WIDTH, ctypes.c_void_p(out.data_ptr()), 4 * WIDTH, size, 255, context
        )
        if status != 0:
            raise OSError(f"NPP failed with status {status}")
        return out

    return convert


def _race(name: str, form: Callable[..., Tensor], planes: list[Tensor], ours: Tensor) -> Result:
    last = form(planes)[-1].contiguous().view(ours.dtype).flatten()
    worst = float((last.float() - ours.float()).abs().max())
    codes = worst * 255 if ours.is_floating_point() else worst
    return Result(name, _seconds(lambda: form(planes)) / len(planes[0]), codes)


def _compiled(form: Callable[..., Tensor]) -> Any:
    return torch.compile(form, dynamic=False, options={"coordinate_descent_tuning": True})


def convert(frame: bytes, result: bytes) -> Iterator[Result]:
    planes, ours = _planes(frame, 0), _bytes(result)
    yield _race("torch.compile, stacked bytes", _compiled(_rgba_stacked), planes, ours)
    yield _race("torch.compile, packed words", _compiled(_rgba_in_words), planes, ours)
    yield _race("NPP", _npp(planes), planes, ours)


def _gbr(planes: list[Tensor]) -> Tensor:
    r, g, b = _rgb(*planes)
    return torch.stack([g, b, r], dim=1) / 255


def _tensor_interpolated(planes: list[Tensor]) -> Tensor:
    small = [
        functional.interpolate(plane[:, None].float(), SMALL, mode="bilinear", antialias=True)
        for plane in planes
    ]
    return _gbr([plane[:, 0] for plane in small])


def _shrunk(plane: Tensor, axis: int, size: int) -> Tensor:
    """The same triangle filter as a sum of gathers, which the compiler can fuse."""
    ratio = plane.shape[axis] / size
    centres = (torch.arange(size, device="cuda") + 0.5) * ratio - 0.5
    first = (centres - ratio).floor().int() + 1
    taps = [first + k for k in range(5 if ratio == 3 else 3)]
    weights = [(1 - (tap - centres).abs() / ratio).clamp(min=0) for tap in taps]
    shape = (-1, 1) if axis == 1 else (-1,)
    return sum(
        plane.index_select(axis, tap.clamp(0, plane.shape[axis] - 1))
        * (weight / sum(weights)).view(shape)
        for tap, weight in zip(taps, weights, strict=True)
    )


def _tensor_by_taps(planes: list[Tensor]) -> Tensor:
    return _gbr([_shrunk(_shrunk(plane, 1, SMALL[0]), 2, SMALL[1]) for plane in planes])


def tensor(frame: bytes, result: bytes) -> Iterator[Result]:
    planes, ours = _planes(frame, 1), _bytes(result).view(torch.float32)
    yield _race("torch.compile, interpolate", _compiled(_tensor_interpolated), planes, ours)
    yield _race("torch.compile, taps written out", _compiled(_tensor_by_taps), planes, ours)
