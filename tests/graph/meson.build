unit_tests += {'name': 'graph_pbtxt', 'sources': files('pbtxt.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'graph_random', 'sources': files('random.c')}
unit_tests += {'name': 'graph_random_programs', 'sources': files('random_programs.c')}
unit_tests += {'name': 'graph_applications', 'sources': files('applications.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'graph_scheduler', 'sources': files('scheduler.c')}
unit_tests += {'name': 'graph_bmf_read', 'sources': files('bmf_read.c'), 'deps': [failing_allocations]}
