unit_tests += {'name': 'ir_maths', 'sources': files('test_maths.c')}
unit_tests += {'name': 'ir_random', 'sources': files('test_random.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'ir_ops', 'sources': files('test_ops.c')}
unit_tests += {'name': 'ir_interpret', 'sources': files('test_interpret.c')}
unit_tests += {'name': 'ir_optimise', 'sources': files('test_optimise.c')}
