weft_sources += files('audio_packet.c', 'samples.c', 'tensor_packet.c', 'video_packet.c')
weft_sources += files('fields.c', 'flow.c', 'losses.c', 'rate.c', 'sync.c', 'texture_packet.c', 'video.c')
weft_sources += files('stand_in.c')
