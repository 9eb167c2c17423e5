weft_sources += files('damage.c', 'deadlock.c', 'graph.c', 'line_up.c', 'node.c', 'packet.c', 'queue.c', 'scheduler.c')
