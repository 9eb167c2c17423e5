weft_sources += files('colours.c', 'syntax.c')
