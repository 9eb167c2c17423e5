base_sources = files(
  'atomics.c',
  'decode.c',
  'error.c',
  'hash.c',
  'farewell.c',
  'hidden.c',
  'indices.c',
  'input.c',
  'json.c',
  'library.c',
  'lock.c',
  'lookalikes.c',
  'memory.c',
  'names.c',
  'output.c',
  'path.c',
  'processor.c',
  'store.c',
  'text.c',
  'text_file.c',
  'version.c',
  'workers.c',
)

# What differs between operating systems.
if is_windows
  weft_deps += [cc.find_library('advapi32'), cc.find_library('shell32')]
  base_sources += files(
    'win32/channel.c',
    'win32/console.c',
    'win32/environment.c',
    'win32/file.c',
    'win32/input.c',
    'win32/library.c',
    'win32/locale.c',
    'win32/lock.c',
    'win32/output.c',
    'win32/pages.c',
    'win32/process.c',
    'win32/store.c',
    'win32/system.c',
    'win32/thread.c',
    'win32/tree.c',
  )
else
  base_sources += files(
    'posix/aligned.c',
    'posix/channel.c',
    'posix/console.c',
    'posix/cores.c',
    'posix/file.c',
    'posix/fork.c',
    'posix/hidden.c',
    'posix/input.c',
    'posix/library.c',
    'posix/locale.c',
    'posix/lock.c',
    'posix/output.c',
    'posix/pages.c',
    'posix/process.c',
    'posix/store.c',
    'posix/thread.c',
    'posix/tree.c',
    'posix/window.c',
    'posix/workshop.c',
  )
endif
weft_sources += base_sources
