# Helpers.
std_files = files(
  'colour.zeta',
)

# Geometry.

# Colour.

# Tables.
std_files += files(
  'lut3d.zeta',
)

# Windows.

# Keys and mixes.

# Expressions.

weft_sources += custom_target(
  'std',
  input: std_files,
  output: 'std_files.c',
  command: [find_program('python3'), files('../tools/embed_std.py'), '@OUTPUT@', '@INPUT@'],
)
