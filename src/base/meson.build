weft_sources += files('error.c', 'memory.c', 'text.c', 'text_file.c', 'version.c', 'workers.c')

# What differs between operating systems.
weft_sources += files(
  'posix/aligned.c',
  'posix/cores.c',
  'posix/file.c',
  'posix/locale.c',
  'posix/output.c',
  'posix/thread.c',
)
