weft_sources += files('flow.c', 'rate.c', 'video.c')
