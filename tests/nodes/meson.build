unit_tests += {'name': 'nodes_flow', 'sources': files('flow.c', 'frames.c')}
unit_tests += {'name': 'nodes_raw', 'sources': files('frames.c', 'raw.c')}
unit_tests += {'name': 'nodes_ffmpeg', 'sources': files('ffmpeg.c', 'media.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'nodes_memory', 'sources': files('memory.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'nodes_kernel', 'sources': files('frames.c', 'kernel_node.c')}
unit_tests += {'name': 'media_packets', 'sources': files('media_packets.c'), 'deps': [failing_allocations]}
unit_tests += {
  'name': 'nodes_gpu',
  'sources': files('../plan/harness.c', 'frames.c', 'gpu.c'),
  'deps': [failing_allocations],
}
unit_tests += {'name': 'nodes_calculators', 'sources': files('calculators.c', 'transcript.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'nodes_resampler', 'sources': files('resampler.c', 'transcript.c'), 'deps': [failing_allocations]}
