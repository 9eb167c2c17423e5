weft_sources += files(
  'common.c',
  'constant_side_packet.c',
  'counting_source.c',
  'flow_limiter.c',
  'gate.c',
  'options.c',
  'packet_cloner.c',
  'packet_resampler.c',
  'pass_through.c',
  'previous_loopback.c',
  'routing.c',
  'sampling.c',
)
