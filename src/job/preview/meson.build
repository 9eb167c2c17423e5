weft_sources += files('display.c', 'finale.c', 'footage.c', 'line.c', 'lookout.c', 'png.c', 'preview.c', 'shot.c', 'watch.c')
