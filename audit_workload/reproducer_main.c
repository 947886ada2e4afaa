#include "audit_workload/reproducer_main.h"

#include <stdio.h>
#include <string.h>

#include "common/workload.h"

static void print_if(bool condition, const char *statement)
{
    if (condition)
        printf("    %s\n", statement);
}

static void print_set_up(const struct audit_case *one, const char *site, bool loops)
{
    const char *members = one->traits & LEAVES_ONE_OUT ? "context.size - 1" : "context.size";

    puts("    start_mpi();");
    print_if(one->traits & REACHES_OTHER_JOBS, "if (is_spawned())\n        return MPI_Finalize();");
    printf("    context.parent = %s();\n"
           "    MPI_Comm_rank(context.parent, &context.rank);\n"
           "    MPI_Comm_size(context.parent, &context.size);\n"
           "    context.members = %s;\n",
           parent_specs[one->parent].maker_name, one->traits & LEAVES_ALL_OUT ? "0" : members);
    print_if(one->traits & REORDERS, "context.reorders = true;");
    print_if(loops && one->traits & SENDS_EDGES, "pass_edge_tags(context.parent);");
    print_if(case_lacks_ids(one) || strcmp(site, "nextcid") == 0, "take_all_context_ids();");
    print_if(strcmp(site, "attr_copy") == 0, "refuse_copying(context.parent);");
    print_if(strcmp(site, "free") == 0, "refuse_deleting(context.parent);");
}

static void print_clean_up(const struct audit_case *one, bool retries)
{
    print_if(retries, "go_on_after_failure(&context);");
    print_if(one->parent == ON_FAULT_TOLERANT, "recover(context.parent);");
    print_if(one->parent == ON_WORLD_ATTRIBUTES, "strip_world();");
    puts("    if (context.parent != MPI_COMM_WORLD && context.parent != MPI_COMM_SELF)\n        "
         "free_communicator(&context.parent);");
    print_if(one->parent == ON_SESSION, "MPI_Session_finalize(&parent_session);");
    puts("    MPI_Finalize();");
}

void print_reproducer_main(const struct audit_case *one, bool retries, const char *check,
                           const char *site)
{
    const struct parent_spec *parent = &parent_specs[one->parent];
    bool only_runs = strcmp(check, WORKLOAD_CASE_FUNCTION) == 0;

    printf("__attribute__((noinline)) int " WORKLOAD_CASE_FUNCTION
           "(const struct case_context *context, MPI_Comm *made)\n"
           "{\n    return free_if_made(%s(context, made), made);\n}\n\n",
           one->function_name);
    puts("int main(int argc, char **argv)\n{\n    struct case_context context = {.argv = "
         "argv};\n\n    (void)argc;");
    puts(one->traits & REACHES_OTHER_JOBS ? "    prefer_this_machine(true);"
                                          : "    setenv(\"OMPI_MCA_pml\", \"ob1\", 0);");
    if (parent->variable)
        printf("    setenv(\"%s\", \"%s\", 0);\n", parent->variable, parent->value);
    if (!(one->traits & STARTS_MPI_ITSELF))
        print_set_up(one, site, !only_runs);
    if (only_runs)
        puts("    printf(\"The call returned %d.\\n\", " WORKLOAD_CASE_FUNCTION
             "(&context, &(MPI_Comm){MPI_COMM_NULL}));");
    else
        printf("    int status = %s(&context, %d);\n", check,
               one->traits & (REACHES_OTHER_JOBS | STARTS_MPI_ITSELF) ? 10 : 500);
    if (!(one->traits & STARTS_MPI_ITSELF))
        print_clean_up(one, retries);
    printf("    return %s;\n}\n", only_runs ? "0" : "status");
}
