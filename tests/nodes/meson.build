unit_tests += {'name': 'nodes_flow', 'sources': files('flow.c', 'frames.c')}
unit_tests += {'name': 'nodes_raw', 'sources': files('frames.c', 'raw.c')}
