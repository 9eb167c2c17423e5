weft_sources += files('kernel.c', 'kernel_dispatch.c', 'kernel_emit.c')
weft_sources += files(
  'catalogue.c',
  'explain.c',
  'filter_links.c',
  'filter_text.c',
  'graph.c',
  'graph_assembly.c',
  'graph_change.c',
  'graph_looking.c',
  'graph_run.c',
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
subdir('islands')
