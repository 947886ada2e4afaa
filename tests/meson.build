foreach name : ['rules', 'ledger', 'campaign', 'suppressions', 'report', 'journal', 'diff']
  source = 'fuzz' / name + '.c'
  if get_option('fuzzers')
    executable('fuzz-' + name, source, dependencies: core, link_args: '-fsanitize=fuzzer')
  elif get_option('tests').enabled()
    static_library('fuzz-' + name, source, dependencies: core) # for the warnings and the linters
  endif
endforeach

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  foreach name : ['rules', 'decisions', 'readers', 'identity', 'blame', 'verdicts', 'comparison',
                  'hang_decision']
    test(name, executable('test-' + name, 'unit' / name + '.c', dependencies: [core, cmocka]),
      suite: 'unit', workdir: meson.current_source_dir() / 'fixtures' / 'format-1')
  endforeach

  # One process with no launcher and no network. Open MPI's own leaks and races are not under test.
  singleton = {'OMPI_MCA_ess_singleton_isolated': '1', 'OMPI_MCA_pml': 'ob1', 'OMPI_MCA_btl': 'self',
               'PMIX_MCA_gds': 'hash', 'ASAN_OPTIONS': 'detect_leaks=0',
               'TSAN_OPTIONS': 'ignore_noninstrumented_modules=1 detect_deadlocks=0'}
  rig = [cmocka, dependency('glib-2.0', include_type: 'system'), dl, libunwind_header,
         dependency('threads'), dependency('ompi-c', include_type: 'system')]
  # The shim below its faults and hooks. Unlike the shim itself, this copy takes the sanitizers.
  shim_core = static_library('shim-core', shim_core_sources, inject_sources,
    include_directories: root, dependencies: libunwind_header)
  foreach name : ['shim_model', 'shim_checks', 'shim_stacks']
    test(name, executable('test-' + name, 'unit' / name + '.c', include_directories: root,
        link_with: shim_core, dependencies: rig),
      suite: 'unit', env: singleton)
  endforeach
  test('shim_threads', executable('test-shim_threads', 'unit/shim_threads.c', shim_core_sources,
      inject_sources, include_directories: root, dependencies: rig, build_by_default: false,
      c_args: ['-fsanitize=thread', cc.get_supported_arguments('-Wno-tsan')],
      link_args: '-fsanitize=thread', override_options: 'b_sanitize=none'),
    suite: 'threads', env: singleton, timeout: 120)
endif

# The tests build these themselves. They are listed so that the compiler's warnings and the
# linters cover them.
if get_option('tests').enabled()
  static_library('test-programs',
    files('programs/correct.c', 'programs/error_paths.c', 'programs/fallible.c',
      'programs/forgetful.c', 'programs/forkable.c', 'programs/no_watchpoints.c', 'programs/profiler.c', 'programs/sessions.c',
      'programs/handles.c', 'programs/mpi4.c', 'programs/plugin.c', 'programs/plugin_host.c',
      'programs/threads.c', 'programs/unhurried.c', 'programs/own_handler.c', 'bench/work.c',
      'programs/clean_up.c', 'programs/repeated.c', 'programs/survivors.c', 'programs/mpi6.c',
      'programs/scopes.c', 'programs/bystander.c', 'programs/symbols.c',
      'programs/suite.c', 'programs/endings.c', 'bench/shared_counters.c', 'bench/switches.c',
      'programs/deep_after_failure.c', 'programs/reactions.c', '../audit_workload/reproducer/parts.c'),
    include_directories: root, c_args: '-DCOUNTERS_FILE="counters"',
    dependencies: mpi_header)
endif

pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if pytest.found()
  test('jobs', pytest, args: ['--quiet', 'tests/jobs'],
    suite: 'jobs', workdir: meson.project_source_root(), is_parallel: false, timeout: 900,
    env: {'COMMFAULT_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
    depends: [command, shim, rank_agent, workload, workload_cases])
endif
