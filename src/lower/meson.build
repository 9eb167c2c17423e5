weft_sources += files(
  'build.c',
  'description.c',
  'endings.c',
  'formats.c',
  'groups.c',
  'kernels.c',
  'lower.c',
  'retiming.c',
  'routes.c',
  'sink.c',
  'source.c',
  'wiring.c',
)
