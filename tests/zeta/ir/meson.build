unit_tests += {'name': 'ir_maths', 'sources': files('test_maths.c')}
unit_tests += {'name': 'ir_random', 'sources': files('test_random.c')}
