weft_sources += files('damage.c', 'deadlock.c', 'line_up.c', 'network.c', 'node.c', 'packet.c', 'queue.c', 'scheduler.c')
