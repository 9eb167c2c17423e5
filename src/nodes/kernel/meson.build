weft_sources += files(
  'capture_node.c',
  'card_pool.c',
  'cpu_engine.c',
  'ferry.c',
  'fpga_engine.c',
  'gpu_engine.c',
  'inspector.c',
  'kernel_node.c',
  'reel.c',
  'runner.c',
  'transfers.c',
)
