foreach subject : ['arithmetic', 'groups', 'memory']
  unit_tests += {'name': 'emit_' + subject, 'sources': files('test_' + subject + '.c', 'rig.c')}
endforeach
