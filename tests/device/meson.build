unit_tests += [
  {'name': 'device', 'sources': files('test_device.c')},
  {'name': 'device_cache', 'sources': files('test_cache.c')},
  {'name': 'device_llvm', 'sources': files('test_llvm.c')},
]
