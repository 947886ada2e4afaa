workload_loader_sources = files('main.c')
workload_case_sources = files(
  'cases/connections.c',
  'cases/constructors.c',
  'cases/containers.c',
  'cases/groups.c',
  'cases/parents.c',
  'runner.c',
)
