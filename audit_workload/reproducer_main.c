#include "audit_workload/reproducer_main.h"

#include <stdio.h>
#include <string.h>

#include "common/workload.h"

static void print_if(bool condition, const char *statement)
{
    if (condition)
        printf("    %s\n", statement);
}

static void print_set_up(const struct audit_case *one)
{
    const char *members = one->traits & LEAVES_ONE_OUT ? "context.size - 1" : "context.size";

    print_if(one->traits & REACHES_OTHER_JOBS, "alarm(30); /* the other job may never answer */");
    puts("    start_mpi();");
    print_if(one->traits & REACHES_OTHER_JOBS, "if (is_spawned())\n        return MPI_Finalize();");
    printf("    context.parent = %s();\n"
           "    MPI_Comm_rank(context.parent, &context.rank);\n"
           "    MPI_Comm_size(context.parent, &context.size);\n"
           "    context.members = %s;\n",
           parent_specs[one->parent].maker_name, one->traits & LEAVES_ALL_OUT ? "0" : members);
    print_if(one->traits & REORDERS, "context.reorders = true;");
}

static void print_provocation(const struct audit_case *one, const char *site)
{
    print_if(one->traits & SENDS_EDGES, "pass_edge_tags(context.parent);");
    print_if(strcmp(site, "nextcid") == 0, "take_all_context_ids();");
    print_if(strcmp(site, "attr_copy") == 0, "refuse_copying(context.parent);");
    print_if(strcmp(site, "free") == 0, "refuse_deleting(context.parent);");
}

static void print_clean_up(const struct audit_case *one, bool retries)
{
    puts("static int end_program(struct case_context *context, int status)\n{");
    print_if(retries, "go_on_after_failure(context);");
    print_if(one->parent == ON_FAULT_TOLERANT, "recover(context->parent);");
    print_if(one->parent == ON_WORLD_ATTRIBUTES, "strip_world();");
    puts("    if (context->parent != MPI_COMM_WORLD && context->parent != MPI_COMM_SELF)\n        "
         "free_communicator(&context->parent);");
    print_if(one->parent == ON_SESSION, "MPI_Session_finalize(&parent_session);");
    puts("    MPI_Finalize();\n    return status;\n}\n");
}

/* Some parents have a part that the call can keep alive. It is lost only with the parent. */
static void print_case(const struct audit_case *one, bool renews_parent)
{
    printf("__attribute__((noinline)) int " WORKLOAD_CASE_FUNCTION
           "(const struct case_context *context, MPI_Comm *made)\n{\n");
    if (renews_parent)
        printf("    struct case_context own = *context;\n\n"
               "    own.parent = %s();\n"
               "    int error = free_if_made(%s(&own, made), made);\n"
               "    free_communicator(&own.parent);\n"
               "    return error;\n}\n\n",
               parent_specs[one->parent].maker_name, one->function_name);
    else
        printf("    return free_if_made(%s(context, made), made);\n}\n\n", one->function_name);
}

static void print_environment(const struct audit_case *one, bool is_exact)
{
    const struct parent_spec *parent = &parent_specs[one->parent];

    if (one->traits & REACHES_OTHER_JOBS || is_exact)
        printf("    prefer_this_machine(%s);\n",
               one->traits & REACHES_OTHER_JOBS ? "true" : "false");
    else
        puts("    setenv(\"OMPI_MCA_pml\", \"ob1\", 0);");
    if (parent->variable)
        printf("    setenv(\"%s\", \"%s\", 0);\n", parent->variable, parent->value);
}

#define RUN_ONCE                                                                                   \
    "printf(\"The call returned %d.\\n\", " WORKLOAD_CASE_FUNCTION                                 \
    "(&context, &(MPI_Comm){MPI_COMM_NULL}));"

void print_reproducer_main(const struct audit_case *one, bool retries, const char *check,
                           const char *site)
{
    bool only_runs = strcmp(check, WORKLOAD_CASE_FUNCTION) == 0;
    bool provokes = strcmp(site, "none") != 0;
    bool has_parent = !(one->traits & STARTS_MPI_ITSELF);

    print_case(one, !only_runs && !provokes &&
                        1U << one->parent & (ANY_TOPOLOGY | PARENT(FAULT_TOLERANT)));
    if (has_parent)
        print_clean_up(one, retries);
    puts("int main(int argc, char **argv)\n{\n"
         "    struct case_context context = {.argv = argv};\n");
    print_if(!provokes, "(void)argc;");
    print_environment(one, only_runs);
    if (has_parent)
        print_set_up(one);
    else if (one->traits & REACHES_OTHER_JOBS)
        printf("    if (getenv(\"OMPI_PARENT_PORT\"))\n        return run_spawned_child(%s);\n",
               one->traits & STAYS_CONNECTED ? "true" : "false");
    print_if(case_lacks_ids(one), "take_all_context_ids();");
    print_if(provokes,
             "if (argc > 1) { /* a fault injector makes the step fail */\n        " RUN_ONCE
             "\n        return end_program(&context, 0);\n    }");
    if (only_runs) {
        print_if(true, RUN_ONCE);
    } else {
        print_provocation(one, site);
        printf("    int status = %s(&context, %d);\n", check,
               one->traits & (REACHES_OTHER_JOBS | STARTS_MPI_ITSELF | IS_SLOW) ? 10 : 500);
    }
    printf(has_parent ? "    return end_program(&context, %s);\n}\n" : "    return %s;\n}\n",
           only_runs ? "0" : "status");
}
