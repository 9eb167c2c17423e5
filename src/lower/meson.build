weft_sources += files(
  'build.c',
  'description.c',
  'endings.c',
  'formats.c',
  'groups.c',
  'lower.c',
  'routes.c',
  'sink.c',
  'source.c',
)
