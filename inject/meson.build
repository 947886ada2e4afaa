inject_sources = files('calls.c', 'decide.c', 'rule.c', 'sites.c', 'suggest.c')

workload_loader_sources = files('workload/loader.c')
workload_case_sources = files(
  'workload/connection_cases.c',
  'workload/constructor_cases.c',
  'workload/container_cases.c',
  'workload/group_cases.c',
  'workload/parents.c',
  'workload/runner.c',
)
