unit_tests += [
  {'name': 'device', 'sources': files('test_device.c')},
  {'name': 'device_cache', 'sources': files('test_cache.c')},
  {'name': 'device_llvm', 'sources': files('test_llvm.c')},
]
unit_tests += {
  'name': 'device_random_zeta',
  'sources': files('test_random_zeta.c', '../support/random_zeta.c'),
}
