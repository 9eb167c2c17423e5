unit_tests += {'name': 'nodes_flow', 'sources': files('flow.c', 'frames.c')}
unit_tests += {'name': 'nodes_raw', 'sources': files('frames.c', 'raw.c')}
unit_tests += {'name': 'nodes_ffmpeg', 'sources': files('ffmpeg.c', 'media.c'), 'deps': [failing_allocations]}

wrap_allocation = '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc'
if cc.has_link_argument(wrap_allocation)
  unit_tests += {
    'name': 'nodes_memory',
    'sources': files('memory.c'),
    'deps': [declare_dependency(link_args: wrap_allocation)],
  }
else
  message('Skipping the test of failing allocations: this linker cannot wrap malloc')
endif
unit_tests += {'name': 'nodes_kernel', 'sources': files('frames.c', 'kernel_node.c')}
