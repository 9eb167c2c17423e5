weft_sources += files('config.c', 'inputs.c', 'options.c', 'schema.c', 'tokens.c', 'tree.c')
