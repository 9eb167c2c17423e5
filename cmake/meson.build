# Written out, because Meson's cmake module needs CMake itself to be installed.
cmake_folder = get_option('libdir') / 'cmake' / 'frameweft'
to_prefix = []
foreach step : cmake_folder.split('/')
  to_prefix += '..'
endforeach

foreach name : ['frameweftConfig.cmake', 'frameweftConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'TO_PREFIX': '/'.join(to_prefix),
      'LIBDIR': get_option('libdir'),
      'INCLUDEDIR': get_option('includedir'),
      'VERSION': meson.project_version(),
    },
    install_dir: cmake_folder,
  )
endforeach
