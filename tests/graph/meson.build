unit_tests += {'name': 'graph_random', 'sources': files('random.c')}
unit_tests += {'name': 'graph_scheduler', 'sources': files('scheduler.c')}
