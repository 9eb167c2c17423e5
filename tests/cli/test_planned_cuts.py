"""Rows that are cut at moving edges, and rows made in blocks, against their formulas."""

from pathlib import Path

import pytest

from tools import weft
from versus import clip, ours

WIDTH, HEIGHT = 203, 45


def check(zeta, size, formula):
    """`formula` gives the place in the source of pixel (x, y) of frame n, or None for white."""
    Path("f.zeta").write_text(
        "pub fn f(src: Plane) -> Plane { let n = src.index.clamp(0, 9); "
        f"image([{size[0]}, {size[1]}], |p| {{ let (x, y) = (p.x, p.y); {zeta} }}) }}"
    )
    source = clip("gray", f"{WIDTH}x{HEIGHT}")
    codes = source[-1].read_bytes()

    def sample(n, place):
        if place is None:
            return 255
        x, y = min(max(place[0], 0), WIDTH - 1), min(max(place[1], 0), HEIGHT - 1)
        return codes[(n * HEIGHT + y) * WIDTH + x]

    frames = range(len(codes) // (WIDTH * HEIGHT))
    places = [(n, formula(x, y, n)) for n in frames for y in range(size[1]) for x in range(size[0])]
    assert ours("zeta=f.zeta", [source], "gray") == bytes(sample(*place) for place in places)


@pytest.mark.parametrize(
    ("zeta", "formula"),
    [("src[[x + 67 * n - 170, y]]", lambda x, y, n: (x + 67 * n - 170, y)),
     ("src[[90 * n - 3 * x, y]]", lambda x, y, n: (90 * n - 3 * x, y)),
     ("src[[x.min(150) + 9 * n, y]]", lambda x, y, n: (min(x, 150) + 9 * n, y)),
     ("src[[2 * (x - 31 * n).clamp(5, 90), y]]",
      lambda x, y, n: (2 * min(max(x - 31 * n, 5), 90), y)),
     ("if x >= 33 * n - 40 && 2 * x <= 97 * n && y > 4 * n { src[[x - 9 * n, y]] } else { 1.0 }",
      lambda x, y, n: (x - 9 * n, y) if 66 * n - 80 <= 2 * x <= 97 * n and y > 4 * n else None),
     ("if (x - 20 * n).max(50) < 40 + 5 * n { src[p] } else { 1.0 }",
      lambda x, y, n: (x, y) if max(x - 20 * n, 50) < 40 + 5 * n else None),
     ("if y < 7 * n { src[p] } else { 1.0 }", lambda x, y, n: (x, y) if y < 7 * n else None)],
)  # fmt: skip
def test_moving_edges(zeta, formula):
    check(zeta, (WIDTH, HEIGHT), formula)


@pytest.mark.parametrize(
    ("zeta", "size", "formula"),
    [("src[[y, x]]", (HEIGHT, 7), lambda x, y, _: (y, x)),
     ("src[[210 - y, x - 3]]", (60, 221), lambda x, y, _: (210 - y, x - 3)),
     ("if y >= 21 && y < 150 && x > 9 { src[[y, x]] } else { 1.0 }", (HEIGHT, WIDTH),
      lambda x, y, _: (y, x) if 21 <= y < 150 and x > 9 else None)],
)  # fmt: skip
def test_reading_down_columns(zeta, size, formula):
    check(zeta, size, formula)


@pytest.mark.parametrize(("limit", "lanes"), [(2.5, "16-bit"), (3.0002, "f32")])
def test_comparison_is_narrow_only_if_no_error_can_change_it(limit, lanes):
    Path("f.zeta").write_text(
        "pub fn f(src: Plane) -> Plane { image(src.size, |p| "
        f"if src[p + [0, 1]] - src[p] < {limit} / 255.0 {{ src[p] }} else {{ 1.0 }}) }}"
    )
    source = clip("gray", f"{WIDTH}x{HEIGHT}")
    codes = source[-1].read_bytes()[: WIDTH * HEIGHT]
    pairs = zip(codes, codes[WIDTH:], strict=False)
    want = bytes(here if below - here < limit else 255 for here, below in pairs)
    assert ours("zeta=f.zeta", [source], "gray").startswith(want)
    assert (
        f"f:1, 96x64, {lanes}"
        in weft("explain -i in.y4m -vf zeta=f.zeta -f null -").stdout.decode()
    )
