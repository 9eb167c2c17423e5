unit_tests += [
  {'name': 'media_formats', 'sources': files('formats.c'), 'deps': [avutil_reference]},
  {'name': 'media_frames', 'sources': files('frames.c'), 'deps': [failing_allocations]},
  {'name': 'media_rational', 'sources': files('rational.c')},
]
