/* The han component serves only communicators that span hosts, and the audit has one. So while it
 * makes the parent for han's cases, the workload has Open MPI's test for that answer yes. */
#pragma once

#include <stdbool.h>

__attribute__((visibility("default"))) void one_host_pretend_several(bool pretends);
