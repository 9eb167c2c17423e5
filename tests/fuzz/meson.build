if is_windows
  unit_tests += {'name': 'fuzz_findings', 'posix': true}
  subdir_done()
endif

fuzz_targets = ['zeta', 'compiler', 'graph', 'command', 'filter', 'formats', 'containers', 'chunks']

# sandbox.c has each of these. tools/fuzz.py refuses to start if the library calls another such.
sandboxed = [
  'access', 'dlopen', 'faccessat', 'fopen64', 'fstatat64', 'link', 'mkdir', 'mkdtemp', 'open64',
  'openat64', 'opendir', 'posix_spawnp', 'readlink', 'realpath', 'remove', 'rename', 'renameat', 'rmdir',
  'stat64', 'unlink', 'unlinkat', 'weft_av_create',
]

fuzz_sources = files('sandbox.c', '../plan/harness.c', '../plan/random_chain.c')
fuzz_sources += files('../support/random_zeta.c', '../support/compare_zeta.c')
foreach target : fuzz_targets
  fuzz_sources += files(target + '.c')
endforeach

fuzz_support = declare_dependency(
  link_with: [
    static_library('fuzz_support', fuzz_sources, dependencies: [test_support, avutil_reference]),
    cli_commands,
  ],
  link_args: '-Wl,--wrap=' + ',--wrap='.join(sandboxed),
)

unit_tests += {'name': 'fuzz_findings', 'sources': files('replay.c'), 'deps': [fuzz_support]}

# Built by `make fuzz`, whose build has every file instrumented. Other builds only compile the entry.
has_libfuzzer = 'fuzzer-no-link' in ' '.join(get_option('c_args'))
fuzzers = []
foreach target : has_libfuzzer ? fuzz_targets : [fuzz_targets[0]]
  fuzzers += build_target(
    'fuzz_' + target,
    'entry.c',
    target_type: has_libfuzzer ? 'executable' : 'static_library',
    c_args: '-DFUZZ_TARGET=fuzz_' + target,
    dependencies: [fuzz_support, test_support],
    link_args: has_libfuzzer ? ['-fsanitize=fuzzer'] : [],
  )
endforeach
alias_target('fuzzers', fuzzers)
