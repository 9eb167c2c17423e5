cli_sources = files(
  'batch.c',
  'bench.c',
  'check.c',
  'compile.c',
  'complete.c',
  'devices.c',
  'dispatch.c',
  'explain.c',
  'export.c',
  'graph.c',
  'graph_file.c',
  'graph_run.c',
  'launch.c',
  'lines.c',
  'nodes.c',
  'output.c',
  'preview.c',
  'progress.c',
  'run.c',
  'words.c',
)

# All but main(), which the fuzzers do without.
cli_commands = static_library(
  'weft_cli',
  cli_sources,
  include_directories: internal_includes,
  dependencies: weft_deps,
  gnu_symbol_visibility: 'hidden',
)
