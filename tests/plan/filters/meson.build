unit_tests += [
  {'name': 'filters_bind', 'sources': files('bind.c'), 'deps': [failing_allocations]},
  {'name': 'filters_expr', 'sources': files('expr.c'), 'deps': [avutil_reference, failing_allocations]},
  {'name': 'filters_syntax', 'sources': files('syntax.c'), 'deps': [avutil_reference]},
]
