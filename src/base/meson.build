weft_sources += files('error.c')
