# FFmpeg 5.1 or later. libavdevice is left out on purpose: it is slow to load, and is opened at run
# time when a device is asked for.
libav_versions = {
  'libavutil': '57.28',
  'libavcodec': '59.37',
  'libavformat': '59.27',
  'libavfilter': '8.44',
  'libswscale': '6.7',
  'libswresample': '4.7',
}
libav = []
has_ffmpeg = true
foreach name, version : libav_versions
  found = dependency(name, version: '>=' + version, required: get_option('ffmpeg'), include_type: 'system')
  has_ffmpeg = has_ffmpeg and found.found()
  libav += found
endforeach

ffmpeg_absent = files('absent.c')
if has_ffmpeg
  weft_deps += libav
  weft_sources += files(
    'audio.c',
    'compat.c',
    'convert.c',
    'frames.c',
    'log.c',
    'options.c',
    'pixels.c',
    'session.c',
    'chunks/cue.c',
    'chunks/file.c',
    'chunks/listing.c',
    'chunks/listing_read.c',
    'chunks/pass.c',
    'chunks/replay.c',
    'chunks/writer.c',
    'damage/bare_audio.c',
    'damage/damage.c',
    'damage/inspect.c',
    'damage/promise.c',
    'damage/reread.c',
    'damage/sequence.c',
    'damage/truncation.c',
    'damage/units.c',
    'filter/catalogue.c',
    'filter/filter_graph.c',
    'filter/filter_node.c',
    'index/cursor.c',
    'index/index.c',
    'index/index_read.c',
    'index/pictures.c',
    'live/link.c',
    'live/receiver.c',
    'live/schedule.c',
    'live/splice.c',
    'read/dash.c',
    'read/decode.c',
    'read/demux.c',
    'read/input.c',
    'read/memory.c',
    'read/probe.c',
    'write/choose.c',
    'write/containers.c',
    'write/covers.c',
    'write/encode_audio.c',
    'write/encode_video.c',
    'write/encoder.c',
    'write/fidelity.c',
    'write/files.c',
    'write/key_frames.c',
    'write/mux.c',
    'write/output.c',
    'write/palette.c',
    'write/rehearsal.c',
    'write/reorder.c',
    'write/series.c',
    'write/shortest.c',
    'write/sizes.c',
    'write/subtitles.c',
    'write/tags.c',
    'write/track.c',
    'write/trial.c',
  )
else
  weft_sources += ffmpeg_absent
endif
