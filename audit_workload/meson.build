workload_loader_sources = files('loader.c')
workload_case_sources = files(
  'cases/connection_cases.c',
  'cases/constructor_cases.c',
  'cases/container_cases.c',
  'cases/group_cases.c',
  'cases/parents.c',
  'runner.c',
)
