# commfault puts this folder on PYTHONPATH. The copies serve a command that is run from the build
# folder.
foreach name : ['pytest_commfault.py', 'commfault_exit_roots.py', 'commfault_sweeps.py']
  configure_file(input: name, output: name, copy: true, install_dir: private_dir / 'integrations' / 'python')
endforeach
subdir('commfault.dist-info')
