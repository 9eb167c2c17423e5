# Helpers.
std_files = files(
  'colour.zeta',
  'light.zeta',
  'light_fits.zeta',
  'lightness.zeta',
  'paint.zeta',
)

# Geometry.
std_files += files(
  'alphamerge.zeta',
  'drawbox.zeta',
  'hstack.zeta',
  'overlay.zeta',
  'pad.zeta',
  'rotate.zeta',
  'transpose.zeta',
  'vstack.zeta',
)

# Colour.
std_files += files(
  'colorbalance.zeta',
  'colorchannelmixer.zeta',
  'colorlevels.zeta',
  'eq.zeta',
  'fade.zeta',
  'hue.zeta',
  'negate.zeta',
  'vignette.zeta',
)

# Tables.
std_files += files(
  'colorspace.zeta',
  'curves.zeta',
  'curves_table.zeta',
  'lut3d.zeta',
  'tonemap.zeta',
  'tosdr.zeta',
)

# Windows.
std_files += files(
  'avgblur.zeta',
  'boxblur.zeta',
  'convolution.zeta',
  'dilation.zeta',
  'erosion.zeta',
  'gblur.zeta',
  'median.zeta',
  'sobel.zeta',
  'unsharp.zeta',
  'window.zeta',
)

# Keys and mixes.
std_files += files(
  'chromakey.zeta',
  'colorkey.zeta',
)

# Time.
std_files += files(
  'bwdif.zeta',
  'tmix.zeta',
)

# Expressions.
std_files += files(
  'blend.zeta',
  'blend_modes.zeta',
  'enable.zeta',
  'expression.zeta',
  'geq.zeta',
  'lut.zeta',
  'tblend.zeta',
)

subdir('compute')

weft_sources += custom_target(
  'std',
  input: std_files,
  output: 'std_files.c',
  command: [find_program('python3'), files('../tools/embed_std.py'), '@OUTPUT@', '@INPUT@'],
)
