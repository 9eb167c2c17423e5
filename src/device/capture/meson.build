# Only the header: the library is opened at run time, when a capture is asked for.
has_renderdoc = cc.has_header('renderdoc_app.h', required: get_option('renderdoc'))
weft_sources += files('frames.c', has_renderdoc ? 'renderdoc.c' : 'absent.c')
