/* Decides how a plain MPI program is to show one of an audit's defects. */
#pragma once

#include "reports/model/model.h"

#define REPRODUCER_NAME "reproducer"

struct recipe {
    const Report *report;
    const Defect *defect;
    const Scenario *scenario;
    const char *check; /* see WORKLOAD_REPRODUCER_FLAG */
    const char *rule;  /* the scenario's fault, or NULL */
    bool needs_commfault;
    bool may_fail_otherwise; /* when the program brings the fault about by itself */
    bool is_fault_tolerant;
    bool needs_workload; /* only the audit's own program shows it */
};

bool recipe_for(struct recipe *recipe, const Report *report, const Defect *defect, GError **error);

/* Appends the C file. */
bool append_reproducer(GString *out, const struct recipe *recipe, GError **error);
