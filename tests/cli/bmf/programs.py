"""Programs for the real BMF. `programs.py NAME` writes NAME.json with its builder, and runs it."""

import sys

import bmf


def transcode(graph):
    source = graph.decode({"input_path": "in.mp4"})
    video = source["video"].ff_filter("crop", 64, 48, 8, 4).vflip().pass_through()
    options = {
        "output_path": "transcode.mp4",
        "video_params": {"codec": "h264", "crf": 0, "preset": "veryfast"},
        "audio_params": {"codec": "aac", "bit_rate": 96000, "sample_rate": 44100, "channels": 2},
    }
    bmf.encode(video, source["audio"], options)


def sound(graph):
    source = graph.decode({"input_path": "in.mp4"})
    bmf.encode(None, source["audio"], {"output_path": "sound.mp4"})


def overlay(graph):
    back = graph.decode({"input_path": "in.mp4"})["video"]
    front = graph.decode({"input_path": "beach.mp4"})["video"].ff_filter("crop", 32, 32, 0, 0)
    options = {"output_path": "overlay.mp4", "video_params": {"codec": "h264", "crf": 0}}
    bmf.encode(bmf.overlay(back, front, x=16, y=8), None, options)


if __name__ == "__main__":
    name, graph = sys.argv[1], bmf.graph()
    globals()[name](graph)
    graph.generate_config_file(file_name=f"{name}.json")
    graph.run()
