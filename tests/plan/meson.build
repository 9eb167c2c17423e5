zimg = dependency('zimg', required: false)

unit_tests += [
  {'name': 'plan_addresses', 'sources': files('harness.c', 'test_addresses.c')},
  {'name': 'plan_formulas', 'sources': files('harness.c', 'test_formulas.c')},
  {'name': 'plan_filters', 'sources': files('harness.c', 'test_filters.c')},
  {'name': 'plan_chains', 'sources': files('harness.c', 'random_chain.c', 'test_chains.c')},
  {'name': 'plan_gpu', 'sources': files('harness.c', 'random_chain.c', 'test_gpu.c')},
  {'name': 'plan_statistics', 'sources': files('harness.c', 'test_statistics.c')},
  {'name': 'plan_tabulate', 'sources': files('harness.c', 'test_tabulate.c')},
  {'name': 'plan_stream', 'sources': files('harness.c', 'test_stream.c'), 'deps': [failing_allocations]},
  {'name': 'plan_memory', 'sources': files('harness.c', 'test_memory.c'), 'deps': [failing_allocations], 'thorough': true},
  {
    'name': 'plan_zimg',
    'sources': files('harness.c', 'test_zimg.c'),
    'deps': [zimg],
    'args': ['-DTEST_HAS_ZIMG=@0@'.format(zimg.found().to_int())],
  },
]
