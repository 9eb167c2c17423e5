weft_sources += files('isa.c')
