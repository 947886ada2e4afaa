#include "audit_workload/case_list.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/workload.h"

enum {
    MAX_CASES = 320
};

static const struct audit_case *const tables[] = {
    duplicate_cases, split_cases, constructor_cases, topology_cases, spawn_cases, connection_cases,
    container_cases, group_cases, recovery_cases,    start_cases,    NULL};

static struct audit_case cases[MAX_CASES];
static size_t case_count;

static bool is_in_table(const struct audit_case *row, const char *name)
{
    while (row->name && strcmp(row->name, name) != 0)
        row++;
    return row->name != NULL;
}

static struct audit_case *add(const struct audit_case *row)
{
    if (case_count == MAX_CASES)
        abort();
    cases[case_count] = *row;
    return &cases[case_count++];
}

static void add_variants(const struct audit_case *table, const struct audit_case *row)
{
    static char names[MAX_CASES + 1][MAX_CASE_NAME];

    for (enum parent_kind kind = 0; kind < PARENT_KIND_COUNT; kind++) {
        char *name = names[case_count];
        snprintf(name, MAX_CASE_NAME, "%s%c%s", row->name, WORKLOAD_VARIANT_MARK,
                 parent_specs[kind].name);
        if (row->other_parents & 1U << kind && !is_in_table(table, name))
            add(&(struct audit_case){name, row->run, row->function_name, kind,
                                     row->traits | SINCE_REVISION_2});
    }
}

static void fill_list(void)
{
    for (const struct audit_case *const *table = tables; *table; table++) {
        const struct audit_case *plain = *table;
        for (const struct audit_case *row = *table; row->name; row++) {
            add(row);
            plain = strchr(row->name, WORKLOAD_VARIANT_MARK) ? plain : row;
            /* A call's generated variants follow its rows. */
            if (!row[1].name || !strchr(row[1].name, WORKLOAD_VARIANT_MARK))
                add_variants(*table, plain);
        }
    }
}

const struct audit_case *case_named(const char *name)
{
    if (case_count == 0)
        fill_list();
    for (size_t index = 0; index < case_count; index++) {
        if (strcmp(cases[index].name, name) == 0)
            return &cases[index];
    }
    return NULL;
}

static bool has_mpi_4(void *mpi_library)
{
    return dlsym(mpi_library, "MPI_Session_init") != NULL;
}

static bool is_available(const struct audit_case *audit_case, void *mpi_library, long ranks)
{
    const struct parent_spec *parent = &parent_specs[audit_case->parent];
    const char *name = audit_case->name;
    char function[MAX_CASE_NAME];

    if (ranks < parent->fewest_ranks || (ranks < 2 && audit_case->traits & LEAVES_ONE_OUT))
        return false;
    if ((parent->needed_symbol && !dlsym(mpi_library, parent->needed_symbol)) ||
        (audit_case->traits & NEEDS_MPI_4 && !has_mpi_4(mpi_library)))
        return false;
    snprintf(function, sizeof function, "%.*s",
             (int)(strchrnul(name, WORKLOAD_VARIANT_MARK) - name), name);
    return strchr(function, '*') || dlsym(mpi_library, function);
}

static int revision_of(const struct audit_case *one)
{
    if (parent_specs[one->parent].is_since_revision_3 || one->traits & SINCE_REVISION_3)
        return 3;
    return one->traits & SINCE_REVISION_2 ? 2 : 1;
}

/* One case of each call is enough. Those that need the launcher would take too long. */
static int flags_of(const struct audit_case *one, void *mpi_library)
{
    bool can_retry = !strchr(one->name, WORKLOAD_VARIANT_MARK) &&
                     !(one->traits & (NEEDS_LAUNCHER | STARTS_MPI_ITSELF)) &&
                     one->parent != ON_FAULT_TOLERANT;
    bool is_on_request =
        one->traits & ON_REQUEST || (one->traits & RACES_BEFORE_5 && !has_mpi_4(mpi_library));

    return (one->parent == ON_FAULT_TOLERANT ? WORKLOAD_FAULT_TOLERANT : 0) |
           (is_on_request ? WORKLOAD_ON_REQUEST : 0) |
           (case_fails_itself(one) ? WORKLOAD_FAILS_ITSELF : 0) |
           (case_fails_itself(one) || one->traits & (REPEATS | NO_FAULTS) ? WORKLOAD_GETS_NO_FAULTS
                                                                          : 0) |
           (case_fails_itself(one) || one->traits & IS_REFUSED ? WORKLOAD_PROVOKES_ERROR : 0) |
           (one->traits & STARTS_MPI_ITSELF && !(one->traits & USES_SESSION) ? WORKLOAD_STARTS_MPI
                                                                             : 0) |
           (can_retry ? WORKLOAD_CAN_RETRY : 0);
}

void cases_print(void *mpi_library, long ranks)
{
    fill_list();
    for (const struct audit_case *one = cases; one < cases + case_count; one++) {
        if (is_available(one, mpi_library, ranks))
            printf("%s %d %d %d\n", one->name,
                   one->traits & NEEDS_LAUNCHER ? WORKLOAD_NEEDS_LAUNCHER : (int)one->parent,
                   revision_of(one), flags_of(one, mpi_library));
    }
}
