workload_loader_sources = files('loader.c', 'one_host.c', 'waiting.c')
workload_case_sources = files(
  'case_list.c',
  'cases/connection_cases.c',
  'cases/constructor_cases.c',
  'cases/container_cases.c',
  'cases/duplicate_cases.c',
  'cases/group_cases.c',
  'cases/parents.c',
  'cases/recovery_cases.c',
  'cases/refusals.c',
  'cases/spawn_cases.c',
  'cases/split_cases.c',
  'cases/start_cases.c',
  'cases/topology_cases.c',
  'excuses.c',
  'reproducer_main.c',
  'runner.c',
)

# `commfault reproduce` copies functions from these sources.
workload_resources = import('gnome').compile_resources('workload_resources', 'reproducer/resources.xml',
  c_name: 'workload')
