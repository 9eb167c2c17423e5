weft_sources += files('divergence.c')
weft_sources += files('ops.c')
weft_sources += files('evaluate.c')
