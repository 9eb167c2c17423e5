weft_sources += files('kernel_node.c')
weft_sources += files('runner.c')
