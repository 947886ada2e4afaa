<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/workload">
    <file alias="connection_cases.c">cases/connection_cases.c</file>
    <file alias="constructor_cases.c">cases/constructor_cases.c</file>
    <file alias="container_cases.c">cases/container_cases.c</file>
    <file alias="duplicate_cases.c">cases/duplicate_cases.c</file>
    <file alias="group_cases.c">cases/group_cases.c</file>
    <file alias="parents.c">cases/parents.c</file>
    <file alias="recovery_cases.c">cases/recovery_cases.c</file>
    <file alias="refusals.c">cases/refusals.c</file>
    <file alias="spawn_cases.c">cases/spawn_cases.c</file>
    <file alias="split_cases.c">cases/split_cases.c</file>
    <file alias="start_cases.c">cases/start_cases.c</file>
    <file alias="topology_cases.c">cases/topology_cases.c</file>
    <file alias="cases.h">cases/cases.h</file>
    <file alias="newer_mpi.h">cases/newer_mpi.h</file>
    <file alias="one_host.c">one_host.c</file>
    <file alias="runner.c">runner.c</file>
    <file alias="parts.c">reproducer/parts.c</file>
    <file alias="workload.h">../common/workload.h</file>
  </gresource>
</gresources>
