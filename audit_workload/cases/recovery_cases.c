/* The audit's cases for the calls with which a program recovers from the death of a rank. */
#include "audit_workload/cases/cases.h"

static int shrink(const struct case_context *context, MPI_Comm *result)
{
    return MPIX_Comm_shrink(context->parent, result);
}

static int shrink_revoked(const struct case_context *context, MPI_Comm *result)
{
    MPIX_Comm_revoke(context->parent);
    return shrink(context, result);
}

static int start_shrinking(const struct case_context *context, MPI_Comm *result)
{
    MPI_Request request;
    int error = MPIX_Comm_ishrink(context->parent, result, &request);

    return error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int agree(const struct case_context *context, MPI_Comm *result)
{
    *result = MPI_COMM_NULL;
    return MPIX_Comm_agree(context->parent, &(int){1});
}

static int start_agreeing(const struct case_context *context, MPI_Comm *result)
{
    MPI_Request request;
    int flag = 1;
    int error = MPIX_Comm_iagree(context->parent, &flag, &request);

    *result = MPI_COMM_NULL;
    return error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int get_failed(const struct case_context *context, MPI_Comm *result)
{
    MPI_Group failed = MPI_GROUP_NULL;
    int error = MPIX_Comm_get_failed(context->parent, &failed);

    *result = MPI_COMM_NULL;
    free_group(&failed);
    return error;
}

static int acknowledge(const struct case_context *context, MPI_Comm *result)
{
    *result = MPI_COMM_NULL;
    return MPIX_Comm_ack_failed(context->parent, context->size, &(int){0});
}

const struct audit_case recovery_cases[] = {
    {"MPIX_Comm_shrink", NAMED(shrink), ON_FAULT_TOLERANT, SINCE_REVISION_2},
    {"MPIX_Comm_shrink:revoked", NAMED(shrink_revoked), ON_FAULT_TOLERANT, SINCE_REVISION_2},
    {"MPIX_Comm_ishrink", NAMED(start_shrinking), ON_FAULT_TOLERANT, SINCE_REVISION_2},
    {"MPIX_Comm_agree", NAMED(agree), ON_FAULT_TOLERANT, SINCE_REVISION_2},
    {"MPIX_Comm_iagree", NAMED(start_agreeing), ON_FAULT_TOLERANT, SINCE_REVISION_2},
    {"MPIX_Comm_get_failed", NAMED(get_failed), ON_FAULT_TOLERANT, SINCE_REVISION_2},
    {"MPIX_Comm_ack_failed", NAMED(acknowledge), ON_FAULT_TOLERANT, SINCE_REVISION_2},
    {0},
};
