weft_sources += files(
  'blueprint.c',
  'damage.c',
  'deadlock.c',
  'faults.c',
  'line_up.c',
  'modules.c',
  'network.c',
  'node.c',
  'packet.c',
  'queue.c',
  'scheduler.c',
)
