"""Tables as arrays, and `set` on jobs and graphs."""

import gc
import pickle
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import frameweft as fw
from tools import ROOT

FLAT = """
pub fn flat(src: Plane, #[live] #[range(0..=200)] level: i32 = 0, fixed: i32 = 0) -> Plane {
    src.map(|v| (level + fixed) as f32 / 255.0)
}"""
LOOK_UP = """
pub fn look_up(src: Plane, #[live] #[len(256..)] table: Vec<u8>, shift: i32 = 0) -> Plane {
    src.map(|v| table[shift + (255.0 * v).round() as i32] as f32 / 255.0)
}"""


@pytest.fixture
def gray():
    return fw.open("in.y4m").video.filter("format=gray")


def levels(frames):
    return [int(np.from_dlpack(frame).flat[0]) for frame in frames]


def test_a_table_is_an_array(gray):
    table = np.random.default_rng(1).integers(0, 256, 600_000, np.uint8)
    stream = pickle.loads(pickle.dumps(gray.zeta(LOOK_UP, table=table, shift=599_744)))
    assert np.array_equal(np.from_dlpack(stream[3]), table[-256:][np.from_dlpack(gray[3])])
    with pytest.raises(fw.InvalidError, match="255 items, but the length must be at least 256"):
        gray.zeta(LOOK_UP, table=table[:255])[0]
    with pytest.raises(fw.InvalidError, match="value 2: u8 holds only whole numbers"):
        gray.zeta(LOOK_UP, table=np.linspace(0, 1, 256))[0]


def test_a_kernel_checks_its_arguments():
    kernel = fw.Kernel(
        "pub fn k(#[len(2)] mut a: Vec<f32>, #[range(0.0..=1.0)] x: f32) { a[0] = x; }"
    )
    with pytest.raises(fw.InvalidError, match="'x': it must be 0 to 1"):
        kernel(np.zeros(2, "f4"), 1.5, groups=(1,))
    with pytest.raises(fw.InvalidError, match="'a': it has 3 items, but the length must be 2"):
        kernel(np.zeros(3, "f4"), 0.5, groups=(1,))


def test_changes_at_stated_times(gray):
    with gray.zeta(FLAT, name="a").zeta(LOOK_UP, table=np.arange(256)).job("out.y4m") as job:
        job.set("a", level=5, at=0.2)
        job.set(table=255 - np.arange(256), at=0.4)
        assert not job.done
    assert job.done
    assert levels(fw.open("out.y4m").video) == [0] * 5 + [5] * 5 + [250] * 15


def test_an_option_may_be_called_name(gray):
    assert levels([gray.zeta(FLAT.replace("fixed", "name"), name="2*4")[0]]) == [8]
    with gray.zeta(FLAT.replace("src", "name"), name="a").job() as job:
        job.set("a", level=3)
        assert levels([next(iter(job))]) == [3]


def test_a_job_may_be_checked(gray):
    job = gray.zeta(LOOK_UP, table=np.arange(256), shift=256).job("out.y4m", checked=True)
    with pytest.raises(fw.Error, match="out of range"):
        job.wait()


@pytest.mark.parametrize("ending", ["wait", "cancel"])
def test_threads_make_whole_changes_as_a_job_runs_and_ends(gray, ending):
    job = gray.zeta(FLAT.replace("fixed:", "#[live] fixed:"), fixed=200).job("out.y4m")
    ready, ended = threading.Barrier(4), threading.Event()

    def slide(level):
        ready.wait()
        while not ended.wait(0.0002):
            job.set(level=level, fixed=200 - level)
        job.set(level=level)

    with ThreadPoolExecutor(3) as pool:
        sliders = [pool.submit(slide, level) for level in [10, 20, 30]]
        try:
            ready.wait()
            getattr(job.start(), ending)()
        finally:
            ended.set()
    assert [slider.result() for slider in sliders] == [None] * 3
    if ending == "wait":
        assert levels(fw.open("out.y4m").video) == [200] * 25


def test_a_change_while_iterating(gray):
    seen = []
    with gray.zeta(FLAT).job(device="cpu") as job:
        for frame in job:
            seen += levels([frame])
            job.set(level=len(seen))
            with pytest.raises(fw.InvalidError, match="level='201': it must be 0 to 200"):
                job.set(level=201)
            with pytest.raises(fw.InvalidError, match=r"'fixed' is not #\[live\]"):
                job.set(level=150, fixed=1)
    assert len(seen) == 25
    assert all(number - 3 <= level <= number for number, level in enumerate(seen))


def test_a_job_in_the_background(gray):
    entered, changed = threading.Event(), threading.Event()

    def hold(array, seconds):
        if seconds >= 0.4:
            entered.set()
            changed.wait()
        return array

    job = gray.map(hold, format="gray", timed=True).zeta(FLAT).job("out.y4m").start()
    entered.wait()
    job.set(level=9)
    changed.set()
    assert job.wait()["frames_out"] == 25
    seen = levels(fw.open("out.y4m").video)
    assert seen == sorted(seen)
    assert seen[10:] == [9] * 15


def test_a_job_from_a_line_and_its_ends():
    Path("flat.zeta").write_text(FLAT)
    line = "-i in.y4m -vf zeta@a=flat.zeta,zeta@b=flat.zeta out.y4m"
    job = fw.Job(line)
    with pytest.raises(fw.InvalidError, match=r"several filters .* there are zeta@a, zeta@b"):
        job.set(level=1)
    job.cancel()
    with pytest.raises(fw.CancelledError):
        job.wait()
    with pytest.raises(KeyError), fw.Job(line):
        raise KeyError
    fw.Job(line)
    gc.collect()
    assert not Path("out.y4m").exists()
    assert not any("frameweft job" in thread.name for thread in threading.enumerate())
    with pytest.raises(fw.InvalidError, match="must be 0 to 200"):
        fw.Job("-i in.y4m -vf zeta=flat.zeta:level=-1 out.y4m")


def test_a_graph():
    Path("flat.zeta").write_text(FLAT)
    node = 'node { calculator: "flat.zeta" name: "a" input_stream: "in" output_stream: "out" }'
    graph = fw.Graph(f'input_stream: "in" output_stream: "out" {node}')
    out = graph.add_poller("out")
    with graph:
        for level in [3, 4]:
            graph.set("a", level=level)
            graph.send("in", fw.Frame(np.zeros((4, 4), np.uint8)), level)
            assert levels([next(out)]) == [level]


def test_the_page_on_options():
    page = (ROOT / "docs/options.md").read_text()
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", page, re.S)))
    Path("look.zeta").write_text(blocks["zeta"])
    Path("script.txt").write_text(blocks["text"])
    fw.run("-i in.y4m -vf sendcmd=f=script.txt,zeta@a=look.zeta -f null -")
    fw.run(blocks["sh"].splitlines()[-1])
    exec(compile(blocks["python"], "docs/options.md", "exec"), {})
    assert len(fw.open("out.mp4").video) == 25


def test_one_frame_is_as_in_a_whole_run():
    stream = fw.open("in.mp4").video.filter(
        "sendcmd='0.3-0.8 [expr] zeta level 100*TI',format=gray"
    )
    stream = stream.zeta(FLAT)
    whole = levels(stream)
    assert whole == [min(max(8 * n - 60, 0), 100) for n in range(25)]
    assert levels(stream[n] for n in [22, 3, 15]) == [whole[n] for n in [22, 3, 15]]


@pytest.mark.thorough
def test_a_slider_takes_no_memory(gray):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    with gray.zeta(FLAT).job() as job:
        job.set(level=0)
        before = resident()
        for turn in range(300_000):
            job.set(level=turn % 200)
        assert resident() - before < 4 << 20
