weft_sources += files('kernel.c', 'kernel_dispatch.c', 'kernel_emit.c')
