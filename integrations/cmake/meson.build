package_dir = get_option('datadir') / 'cmake' / 'commfault'
paths = {'version': meson.project_version()}
foreach name : ['bindir', 'includedir']
  paths += {name: run_command('realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to', get_option('prefix') / package_dir,
    get_option('prefix') / get_option(name), check: true).stdout().strip()}
endforeach
foreach name : ['commfault-config.cmake', 'commfault-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: paths, install_dir: package_dir)
endforeach
install_data('commfault-ctest.cmake', install_dir: package_dir)
