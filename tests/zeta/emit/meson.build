foreach subject : ['arithmetic', 'groups', 'memory', 'module', 'random']
  unit_tests += {
    'name': 'emit_' + subject,
    'sources': files('test_' + subject + '.c', 'emulate.c', 'rig.c'),
    'deps': subject == 'module' ? [failing_allocations] : [],
  }
endforeach
