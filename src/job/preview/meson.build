weft_sources += files('display.c', 'footage.c', 'line.c', 'lookout.c', 'png.c', 'preview.c', 'shot.c', 'watch.c')
