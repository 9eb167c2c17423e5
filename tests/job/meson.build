unit_tests += {'name': 'kernel_api', 'sources': files('test_kernel.c')}
unit_tests += {'name': 'job_parsers', 'sources': files('test_parsers.c')}
unit_tests += {'name': 'job', 'sources': files('test_job.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'tasks', 'sources': files('tasks.c', 'test_tasks.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'updates', 'sources': files('tasks.c', 'test_updates.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'ffmpeg_tasks', 'sources': files('tasks.c', 'test_ffmpeg_tasks.c', '../nodes/media.c')}
unit_tests += {'name': 'islands', 'sources': files('test_islands.c'), 'deps': [failing_allocations]}
unit_tests += {'name': 'live', 'sources': files('test_live.c'), 'deps': [failing_allocations]}
