"""The formulas of docs/colour.md in double precision, as BT.2100 and BT.2390 write them.

Colours lie along the last axis, and light is in nits.
"""

import numpy as np

M1, M2, C1, C2, C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
A = 0.17883277
B, C = 1 - 4 * A, 0.5 - A * np.log(4 * A)
WHITE = 203
# CIE x and y of red, green and blue. All have the white of D65.
BT709 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
BT2020 = ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
DISPLAY_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
LUMA = {BT709: np.array([0.2126, 0.7152, 0.0722]), BT2020: np.array([0.2627, 0.6780, 0.0593])}


def pq_eotf(signal):
    root = signal ** (1 / M2)
    return 10000 * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1)


def pq_inverse_eotf(nits):
    root = (nits / 10000) ** M1
    return ((C1 + C2 * root) / (1 + C3 * root)) ** M2


def hlg_eotf(signal):
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - C) / A) + B) / 12)
    return 1000 * (scene @ LUMA[BT2020])[..., None] ** (1.2 - 1) * scene


def hlg_inverse_eotf(nits):
    shown = np.maximum(nits @ LUMA[BT2020], 1e-30)[..., None] / 1000
    scene = shown ** ((1 - 1.2) / 1.2) * nits / 1000
    bright = A * np.log(np.maximum(12 * scene - B, 1e-30)) + C
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def srgb_eotf(v):
    return WHITE * np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)


def srgb_inverse_eotf(nits):
    v = nits / WHITE
    return np.where(v <= 0.0031308, 12.92 * v, 1.055 * v ** (1 / 2.4) - 0.055)


def power(gamma):
    return lambda v: WHITE * v**gamma, lambda nits: (nits / WHITE) ** (1 / gamma)


# To light and back, by the names of std::colour.
TRANSFERS = {
    "BT709": power(2.4),
    "UNSPECIFIED": power(2.4),
    "GAMMA22": power(2.2),
    "GAMMA28": power(2.8),
    "LINEAR": power(1),
    "SRGB": (srgb_eotf, srgb_inverse_eotf),
    "PQ": (pq_eotf, pq_inverse_eotf),
    "HLG": (hlg_eotf, hlg_inverse_eotf),
}


def in_primaries(nits, source, target):
    def to_xyz(primaries):
        columns = np.array([[x, y, 1 - x - y] for x, y in primaries]).T
        return columns * np.linalg.solve(columns, np.array([0.3127, 0.3290, 0.3583]) / 0.3290)

    return nits @ np.linalg.solve(to_xyz(target), to_xyz(source)).T


def eetf(nits, peak, white):
    """For a source and a display whose black is zero."""
    if peak <= white:
        return np.minimum(nits, white)
    low, span = pq_inverse_eotf(0), pq_inverse_eotf(peak) - pq_inverse_eotf(0)
    e1 = np.minimum((pq_inverse_eotf(nits) - low) / span, 1)
    most = (pq_inverse_eotf(white) - low) / span
    knee = 1.5 * most - 0.5
    t = (e1 - knee) / (1 - knee)
    spline = (
        (2 * t**3 - 3 * t**2 + 1) * knee
        + (t**3 - 2 * t**2 + t) * (1 - knee)
        + (-2 * t**3 + 3 * t**2) * most
    )
    return pq_eotf(np.where(e1 < knee, e1, spline) * span + low)


def to_sdr(nits, peak=1000, white=WHITE, primaries=BT2020, toe=True):
    """R'G'B' of BT.709."""
    nits = np.maximum(in_primaries(nits, primaries, BT709), 0)
    brightest = np.maximum(nits.max(axis=-1, keepdims=True), 2)
    share = nits / brightest
    shown = eetf(brightest, peak, white) / white
    signal = (share * shown) ** (1 / 2.4)
    return np.minimum(signal, 32 * share * shown ** (1 / 2.4)) if toe else signal


def to_yuv(rgb, primaries, bits):
    """Limited range, in codes that are not yet rounded."""
    weights = LUMA[primaries]
    y = rgb @ weights
    u, v = ((rgb[..., i] - y) / (2 * (1 - weights[i])) for i in (2, 0))
    return np.stack([16 + 219 * y, 128 + 224 * u, 128 + 224 * v], axis=-1) * 2 ** (bits - 8)


def to_rgb(codes, primaries, bits):
    zero = to_yuv(np.zeros(3), primaries, bits)
    matrix = to_yuv(np.eye(3), primaries, bits) - zero
    return ((codes - zero) @ np.linalg.inv(matrix)).clip(0, 1)
