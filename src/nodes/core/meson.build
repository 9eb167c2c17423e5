weft_sources += files('fields.c', 'flow.c', 'rate.c', 'sync.c', 'video.c')
