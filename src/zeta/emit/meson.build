# `weft compile --target spirv` works in every build, so this does not follow -Dvulkan.
spirv_headers = dependency('SPIRV-Headers', method: 'pkg-config', required: false)
if not cc.has_header('spirv/unified1/spirv.h', dependencies: spirv_headers)
  error('Khronos\'s SPIR-V headers are missing (on Debian, the package spirv-headers)')
endif
weft_deps += spirv_headers.partial_dependency(compile_args: true, includes: true)

weft_sources += files(
  'arithmetic.c',
  'bundles.c',
  'clamps.c',
  'control.c',
  'convert.c',
  'each.c',
  'fused.c',
  'gathers.c',
  'guards.c',
  'isa.c',
  'lanes.c',
  'loads.c',
  'memory.c',
  'module.c',
  'shader/access.c',
  'shader/build.c',
  'shader/casts.c',
  'shader/floats.c',
  'shader/integers.c',
  'shader/lower.c',
  'shader/places.c',
  'shader/rounding.c',
  'shader/wide.c',
  'shuffles.c',
  'simd.c',
  'spirv/arithmetic.c',
  'spirv/body.c',
  'spirv/memory.c',
  'spirv/module.c',
  'spirv/sources.c',
  'spirv/words.c',
  'stores.c',
  'tables.c',
  'taps.c',
  'writer.c',
)
