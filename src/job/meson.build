weft_sources += files('kernel.c', 'kernel_dispatch.c', 'kernel_emit.c')
weft_sources += files(
  'catalogue.c',
  'explain.c',
  'filter_links.c',
  'filter_text.c',
  'job.c',
  'maps.c',
  'option_table.c',
  'options.c',
  'outputs.c',
  'paths.c',
  'progress.c',
  'report.c',
  'specifier.c',
  'translate.c',
)
