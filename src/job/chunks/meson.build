weft_sources += files('chunks.c', 'fingerprint.c', 'folder.c', 'making.c', 'manifest.c', 'passes.c', 'split.c', 'survey.c', 'telling.c')
