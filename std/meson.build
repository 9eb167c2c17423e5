# Helpers.
std_files = files(
  'colour.zeta',
)

# Geometry.

# Colour.

# Windows.

# Keys and mixes.

# Expressions.

weft_sources += custom_target(
  'std',
  input: std_files,
  output: 'std_files.c',
  command: [find_program('python3'), files('../tools/embed_std.py'), '@OUTPUT@', '@INPUT@'],
)
