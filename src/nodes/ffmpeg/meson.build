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
    'bare_audio.c',
    'catalogue.c',
    'choose.c',
    'chunk_file.c',
    'chunk_writer.c',
    'compat.c',
    'containers.c',
    'convert.c',
    'covers.c',
    'cue.c',
    'cursor.c',
    'damage.c',
    'dash.c',
    'decode.c',
    'demux.c',
    'encode_audio.c',
    'encode_video.c',
    'encoder.c',
    'fidelity.c',
    'files.c',
    'filter_graph.c',
    'filter_node.c',
    'frames.c',
    'index.c',
    'index_read.c',
    'input.c',
    'inspect.c',
    'key_frames.c',
    'link.c',
    'listing.c',
    'listing_read.c',
    'log.c',
    'memory.c',
    'mux.c',
    'options.c',
    'output.c',
    'palette.c',
    'pass.c',
    'pictures.c',
    'pixels.c',
    'probe.c',
    'promise.c',
    'rehearsal.c',
    'reorder.c',
    'replay.c',
    'reread.c',
    'sequence.c',
    'receiver.c',
    'schedule.c',
    'series.c',
    'session.c',
    'shortest.c',
    'sizes.c',
    'splice.c',
    'subtitles.c',
    'tags.c',
    'track.c',
    'trial.c',
    'truncation.c',
    'units.c',
  )
else
  weft_sources += ffmpeg_absent
endif
