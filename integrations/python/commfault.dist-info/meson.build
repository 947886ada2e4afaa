# By these, pytest finds the plugin on PYTHONPATH.
foreach name : ['METADATA', 'entry_points.txt']
  configure_file(input: name, output: name, configuration: {'version': meson.project_version()},
    install_dir: private_dir / 'integrations' / 'python' / 'commfault.dist-info')
endforeach
