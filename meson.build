project('commfault', 'c',
  version: '0.3.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 0.56',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
root = include_directories('.')
dl = cc.find_library('dl')

# The command finds its private files relative to itself, so the installed tree can be moved.
private_dir = get_option('libexecdir') / 'commfault'
private_dir_from_bin = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / private_dir, check: true).stdout().strip()

add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wno-missing-field-initializers',
  '-DCOMMFAULT_VERSION="@0@"'.format(meson.project_version()),
  '-DPRIVATE_DIR_FROM_BIN="@0@"'.format(private_dir_from_bin),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_66', '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_66',
  language: 'c')

subdir('inject')
subdir('preload')
subdir('reports')
subdir('src')
subdir('audit_workload')
subdir('integrations/cmake')
subdir('integrations/python')

# Every target is made here, so that in a build folder they lie side by side.
# What runs inside a rank takes no sanitizer, whose runtime would have to be loaded first.
in_rank = ['b_sanitize=none']

cc.has_header('utlist.h', required: true)
cc.has_header('valgrind/memcheck.h', required: true)
# Only the header: preload/stacks/unwinder.h says why.
libunwind_header = dependency('libunwind').partial_dependency(compile_args: true)
shim = shared_module('commfault', shim_core_sources, shim_hook_sources, inject_sources,
  include_directories: root,
  dependencies: [libunwind_header, dependency('threads'), dl],
  c_args: ['-ftls-model=initial-exec', '-fno-plt', '-fno-builtin-malloc', '-fno-builtin-free',
           # GCC would clear small records with `rep stos`, which takes a tenth of the shim's time.
           cc.get_supported_arguments('-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign')],
  link_args: ['-Wl,-z,now', '-Wl,--no-undefined',
              '-Wl,--version-script=' + meson.project_source_root() / 'preload/exports.map'],
  gnu_symbol_visibility: 'hidden',
  override_options: in_rank + ['optimization=3', 'b_lto=' + (cc.get_id() == 'gcc').to_string()],
  install: true,
  install_dir: private_dir)

# Only Open MPI's header: the loader brings the library of whichever one is audited.
mpi_header = dependency('ompi-c', include_type: 'system').partial_dependency(
  compile_args: true, includes: true)
workload_cases = shared_module('workload-cases', workload_case_sources,
  name_prefix: '',
  include_directories: root,
  dependencies: [mpi_header, dl],
  c_args: '-fno-optimize-sibling-calls', # so that stacks name each case
  gnu_symbol_visibility: 'hidden',
  override_options: in_rank,
  install: true,
  install_dir: private_dir)
workload = executable('workload', workload_loader_sources,
  include_directories: root,
  dependencies: dl,
  export_dynamic: true,
  c_args: '-fno-optimize-sibling-calls',
  override_options: in_rank,
  install: true,
  install_dir: private_dir)

rank_agent = executable('rank-agent', 'preload/agent/main.c',
  include_directories: root,
  override_options: in_rank,
  install: true,
  install_dir: private_dir)

command_dependencies = [
  dependency('gio-unix-2.0', version: '>= 2.66', include_type: 'system'),
  dependency('jansson', version: '>= 2.13'),
  dependency('yaml-0.1'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('expat'),
  cc.find_library('stdc++'), # to demangle C++ names
]
command_library = static_library('commfault-core',
  command_sources, report_sources, inject_sources, page_resources, workload_resources,
  include_directories: root,
  c_args: get_option('fuzzers') ? ['-fsanitize=fuzzer-no-link'] : [],
  dependencies: command_dependencies)
core = declare_dependency(link_with: command_library, include_directories: root,
  link_args: get_option('fuzzers') ? ['-fsanitize=fuzzer-no-link'] : [],
  dependencies: command_dependencies)
command = executable('commfault', main_sources, dependencies: core, install: true)

install_headers('integrations/include/commfault.h', 'integrations/include/commfault_catch2.hpp',
  'integrations/include/commfault_gtest.hpp')
install_man('packaging/commfault.1')
install_data('packaging/commfault.bash', rename: 'commfault',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
doc_dir = get_option('datadir') / 'doc' / 'commfault'
install_data('README.md', 'CHANGELOG.md', 'LICENSE', 'inject/campaigns/example.yaml', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)

subdir('tests')
