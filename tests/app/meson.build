foreach name : ['checking', 'nodes', 'packets', 'running']
  unit_tests += {
    'name': 'app_' + name,
    'sources': files('test_' + name + '.c', 'kit.c'),
    'deps': [failing_allocations],
  }
endforeach
