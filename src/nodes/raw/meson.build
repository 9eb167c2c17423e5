weft_sources += files('sink.c', 'source.c', 'y4m.c')
