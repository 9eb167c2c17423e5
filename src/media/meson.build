weft_sources += files(
  'colour.c',
  'format.c',
  'format_choice.c',
  'frame.c',
  'pool.c',
  'primaries.c',
  'rational.c',
  'transfer.c',
  'values.c',
)
