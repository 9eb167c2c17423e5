if not python.found()
  subdir_done()
endif
python_prefix = get_option('python_prefix')
if python_prefix == ''
  package_home = python.get_install_dir()
  python_headers = python.dependency(version: '>=3.11', required: false)
else
  package_home = get_option('prefix') / 'python'
  python_headers = declare_dependency(compile_args: ['-isystem', python_prefix / 'include'])
endif
if not python_headers.found()
  get_option('python').require(
    false,
    error_message: 'the headers of Python 3.11 or later are missing: sudo apt-get install python3-dev',
  )
  subdir_done()
endif

python_deps = [python_headers.partial_dependency(compile_args: true, includes: true)]
if is_windows
  # python3.dll, which serves the stable ABI for every release.
  libraries = (python_prefix != '' ? python_prefix : python.get_variable('installed_base')) / 'libs'
  python_deps += cc.find_library('python3', dirs: libraries)
  # Python 3.11's headers see that only under Microsoft's compiler.
  if not is_msvc and cc.sizeof('void *') == 8
    python_deps += declare_dependency(compile_args: '-DMS_WIN64')
  endif
endif

native_sources = files(
  'native/batch.c',
  'native/change.c',
  'native/compute.c',
  'native/compute_grids.c',
  'native/capture.c',
  'native/compute_sorting.c',
  'native/device.c',
  'native/errors.c',
  'native/exporter.c',
  'native/graph.c',
  'native/graph_calls.c',
  'native/graph_poller.c',
  'native/kernel.c',
  'native/job.c',
  'native/media.c',
  'native/module.c',
  'native/node.c',
  'native/node_context.c',
  'native/node_registry.c',
  'native/packet.c',
  'native/reader.c',
  'native/task.c',
  'native/task_module.c',
  'native/threads.c',
)

subdir('frameweft')
install_subdir(
  'frameweft',
  install_dir: package_home,
  exclude_files: 'meson.build',
  exclude_directories: ['__pycache__', 'bmf/__pycache__', 'compute/__pycache__', 'ray/__pycache__'],
  install_tag: 'python-runtime',
)

if get_option('wheel')
  python.install_sources('_weft_command.py')
  custom_target(
    output: 'libraries.txt',
    command: [find_program('ldd'), weft],
    capture: true,
    install: true,
    install_dir: python.get_install_dir() / 'frameweft',
    install_tag: 'python-runtime',
  )
endif
