weft_sources += files('display.c', 'footage.c', 'line.c', 'png.c', 'preview.c', 'shot.c', 'watch.c')
