#include "preload/lifecycle.h"

#include <pthread.h>
#include <stdio.h>
#include <valgrind/valgrind.h>

#include "inject/decide.h"
#include "preload/balance.h"
#include "preload/context_ids.h"
#include "preload/faults.h"
#include "preload/forking.h"
#include "preload/guard.h"
#include "preload/handles.h"
#include "preload/members.h"
#include "preload/quarantine.h"
#include "preload/settle.h"
#include "preload/signals.h"
#include "preload/site_hooks.h"
#include "preload/symbols.h"
#include "preload/unwinder.h"
#include "preload/watch.h"

enum phase phase;
const struct call_spec *finalizing_call;
uint64_t finalize_serial;
uint32_t own_job;

static unsigned instances; /* the world model and the open sessions */

static void refuse(const char *prefix, const char *reason)
{
    char message[512];

    snprintf(message, sizeof message, "%s%s", prefix, reason);
    shim_warn("%s; this process is not observed", message);
    guard_enter();
    shim_is_on = false;
    ledger->message = ledger_add_text(message);
    ledger->state = LEDGER_REFUSED;
    guard_leave();
}

/* The child shares the parent's ledger, and must not write to it. */
static void after_fork_in_child(void)
{
    if (!forking_is_child())
        shim_is_on = false;
}

static void record_version(void)
{
    char version[8192] = ""; /* MPICH's needs that much */
    int length;
    int (*get_version)(char *, int *) = symbol_next("PMPI_Get_library_version");

    if (get_version)
        get_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    ledger->version = ledger_add_text(version);
}

static void start(void)
{
    const char *folder = getenv("COMMFAULT_OUT");
    const char *problem;

    under_valgrind = RUNNING_ON_VALGRIND;
    if (!ledger_open(folder && *folder ? folder : "commfault-out"))
        return;
    record_version();
    if ((problem = layout_learn_before_start()) || (problem = unwinder_load())) {
        refuse("", problem);
    } else if ((problem = faults_start())) {
        refuse("COMMFAULT_INJECT: ", problem);
    } else {
        quarantine_start();
        members_start();
        watch_start();
        pthread_atfork(NULL, NULL, after_fork_in_child);
        shim_is_on = true;
    }
}

void lifecycle_first_call(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start);
}

void lifecycle_before_start(const struct call_spec *spec)
{
    /* A further session builds nothing but itself, while other threads may be at work. */
    if (instances > 0 && spec->class == CLASS_SESSION)
        return;
    phase = PHASE_STARTING;
    ledger->state = LEDGER_STARTING;
}

/* Job numbers are short and come round again; the launcher's own tokens tell runs apart. */
static uint64_t job_identity(uint32_t job_number)
{
    static const char *const tokens[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                                         "SLURM_JOB_ID", "SLURM_STEP_ID"};
    uint64_t identity = job_number;

    for (size_t index = 0; index < COUNT_OF(tokens); index++) {
        for (const char *text = getenv(tokens[index]); text && *text; text++)
            identity = mix_bits(identity + (unsigned char)*text);
    }
    return identity;
}

static uint32_t size_from_launcher(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");

    if (!size)
        size = getenv("SLURM_STEP_NUM_TASKS");
    return size ? (uint32_t)strtoul(size, NULL, 10) : 1;
}

static void take_up_position(const struct world_place *place, bool gives_session)
{
    if (ledger->rank < 0)
        ledger->job = job_identity(place->name.job);
    own_job = place->name.job;
    ledger->rank = (int32_t)place->name.rank;
    ledger->size = place->size ? (uint32_t)place->size : size_from_launcher();
    ledger->flags |= layout_threads_run() ? LEDGER_THREADS : 0;
    phase = PHASE_RUNNING;
    instances++;
    settle_everything();
    balance_accept_initial_counts(gives_session);
    EACH (object) {
        if (object_is_readable(object))
            watch_consider(object);
    }
    site_hooks_attach_to_pml();
    context_ids_start();
    signals_start();
    if (!faults_are_set)
        guard_favour_this_thread();
    ledger->state = LEDGER_RUNNING;
}

static void name_predefined_objects(void)
{
    static const char *const names[][2] = {{"ompi_mpi_comm_world", "MPI_COMM_WORLD"},
                                           {"ompi_mpi_comm_self", "MPI_COMM_SELF"},
                                           {"ompi_mpi_comm_null", "MPI_COMM_NULL"},
                                           {"ompi_mpi_group_null", "MPI_GROUP_NULL"},
                                           {"ompi_mpi_group_empty", "MPI_GROUP_EMPTY"},
                                           {"ompi_mpi_errors_are_fatal", "MPI_ERRORS_ARE_FATAL"},
                                           {"ompi_mpi_errors_return", "MPI_ERRORS_RETURN"}};

    for (size_t index = 0; index < COUNT_OF(names); index++) {
        const void *address = symbol_variable(names[index][0]);
        guard_enter();
        const struct object *object = object_find(CLASS_NONE, address);
        if (object && !object->record->object.name)
            object->record->object.name = ledger_add_text(names[index][1]);
        guard_leave();
    }
}

void lifecycle_after_start(const struct call_spec *spec, bool succeeded)
{
    struct world_place place;

    if (phase == PHASE_RUNNING) {
        __atomic_add_fetch(&instances, succeeded, __ATOMIC_RELAXED);
        return;
    }
    if (!succeeded) {
        phase = instances ? PHASE_RUNNING : PHASE_BEFORE_START;
        return;
    }
    const char *problem = layout_learn_after_start(&place);
    if (!problem && !(ledger->classes_seen & 1U << CLASS_COMMUNICATOR))
        problem = "Open MPI's classes could not be hooked: it may be linked statically, or have "
                  "been started before the shim";
    if (problem) {
        refuse("", problem);
        return;
    }
    name_predefined_objects();
    guard_enter();
    take_up_position(&place, spec->class == CLASS_SESSION);
    guard_leave();
}

bool lifecycle_before_end(struct call *call)
{
    if (phase != PHASE_RUNNING || thread_calls.depth > 1 || instances > 1)
        return false;
    settle_everything();
    balance_check(call);
    phase = PHASE_FINALIZING;
    finalizing_call = call->spec;
    finalize_serial = call->serial;
    if (call->subject)
        handle_take_back(call->subject, NULL);
    frame_pop(); /* delete callbacks run from here on, and their calls are the program's own */
    return true;
}

void lifecycle_after_end(void)
{
    if (instances == 0 || __atomic_sub_fetch(&instances, 1, __ATOMIC_RELAXED) > 0)
        return;
    /* What survived the teardown is out of reach, whatever a later session does. */
    struct object *object;
    struct object *following;
    DL_FOREACH_SAFE (listed_objects, object, following) {
        if (object_is_readable(object) && object_class(object) != CLASS_ERRHANDLER) {
            object->is_frozen = true;
            object_unlist(object);
        }
    }
    phase = PHASE_FINALIZED;
    finalizing_call = NULL;
    ledger->call = 0;
    ledger->signal = 0; /* the process has survived it */
    ledger->state = LEDGER_FINALIZED;
}
