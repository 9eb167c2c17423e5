zeta_examples = []
foreach name : ['denoise', 'histogram', 'look', 'ripple', 'sharpen', 'total', 'wipe']
  zeta_examples += 'examples/@0@.zeta'.format(name)
endforeach

unit_tests += [
  {'name': 'zeta_language', 'sources': files('harness.c', 'test_language.c')},
  {'name': 'zeta_diagnostics', 'sources': files('harness.c', 'test_diagnostics.c')},
  {
    'name': 'zeta_limits',
    'sources': files('harness.c', 'test_limits.c'),
    'deps': [failing_allocations],
  },
  {
    'name': 'zeta_manual',
    'sources': files('harness.c', 'test_manual.c'),
    'args': ['-DTEST_EXAMPLES="@0@"'.format(' '.join(zeta_examples))],
  },
]
