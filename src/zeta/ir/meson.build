weft_sources += files('divergence.c')
