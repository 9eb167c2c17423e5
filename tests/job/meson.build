unit_tests += {'name': 'kernel_api', 'sources': files('test_kernel.c')}
