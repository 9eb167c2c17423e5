test_support = declare_dependency(
  link_with: static_library('test_support', 'support/test.c', include_directories: [internal_includes, '.'], dependencies: cmocka),
  include_directories: '.',
  dependencies: [weft_internal, cmocka],
)

# Each folder adds {'name': ..., 'sources': files(...)}, with 'deps' and 'args' if it needs them.
unit_tests = []
subdir('base')
subdir('media')
subdir('zeta/ir')
subdir('zeta/front')
subdir('zeta/emit')
subdir('plan')
subdir('plan/filters')
subdir('device')
subdir('graph')
subdir('nodes')
subdir('lower')
subdir('job')

foreach unit : unit_tests
  program = executable(
    'test_' + unit['name'],
    unit['sources'],
    c_args: ['-DTEST_SOURCE_ROOT="@0@"'.format(meson.project_source_root())] + unit.get('args', []),
    dependencies: [test_support] + unit.get('deps', []),
  )
  test(unit['name'], program, timeout: 600, env: {'WEFT_CACHE_DIR': meson.current_build_dir() / 'cache'})
endforeach
