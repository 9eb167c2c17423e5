weft_sources += files('kernel_node.c')
