vulkan_loader = dependency('vulkan', required: get_option('vulkan'))
if not vulkan_loader.found() or not find_program('spirv-val', required: false).found()
  test('spirv', find_program('sh'), args: ['-c', 'echo needs Vulkan and spirv-val; exit 77'])
  subdir_done()
endif

# It is given none of the engine's headers or libraries.
spirv_host = declare_dependency(
  link_with: static_library('spirv_host', 'host.c', dependencies: [vulkan_loader, jansson]),
  dependencies: vulkan_loader,
)
foreach subject : ['arithmetic', 'memory', 'module', 'random']
  unit_tests += {
    'name': 'spirv_' + subject,
    'sources': files('test_' + subject + '.c', 'rig.c', '../../support/random_zeta.c'),
    'deps': [spirv_host] + (subject == 'module' ? [failing_allocations] : []),
  }
endforeach
