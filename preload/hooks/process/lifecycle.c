#include "preload/hooks/process/lifecycle.h"

#include <pthread.h>
#include <stdio.h>
#include <valgrind/valgrind.h>

#include "inject/variables.h"
#include "preload/base/lock.h"
#include "preload/base/sanitizers.h"
#include "preload/base/warn.h"
#include "preload/checks/call_end_scan.h"
#include "preload/checks/context_ids.h"
#include "preload/checks/global_holders.h"
#include "preload/checks/lost_objects.h"
#include "preload/checks/pointer_search.h"
#include "preload/checks/quarantine.h"
#include "preload/checks/refcount_check.h"
#include "preload/checks/refcount_history.h"
#include "preload/faults/ending.h"
#include "preload/faults/error_returns.h"
#include "preload/faults/faults.h"
#include "preload/faults/fork_server.h"
#include "preload/faults/probes.h"
#include "preload/faults/signals.h"
#include "preload/faults/way_out.h"
#include "preload/hooks/objects/heap_bypass.h"
#include "preload/hooks/objects/heap_hooks.h"
#include "preload/hooks/process/job_identity.h"
#include "preload/hooks/sites/bound_calls.h"
#include "preload/hooks/sites/mpi_call_site.h"
#include "preload/hooks/sites/operation_hooks.h"
#include "preload/hooks/sites/site_hooks.h"
#include "preload/loader/interposition.h"
#include "preload/loader/symbols.h"
#include "preload/model/birth_numbers.h"
#include "preload/model/handles.h"
#include "preload/model/scopes.h"
#include "preload/ompi/functions.h"
#include "preload/ompi/launcher.h"
#include "preload/ompi/layout.h"
#include "preload/ompi/retain_rules.h"
#include "preload/ompi/symbol_names.h"
#include "preload/stacks/modules.h"
#include "preload/stacks/python_frames.h"
#include "preload/stacks/unwinder.h"

static unsigned instances; /* how many are open: MPI_Init counts as one, as does each session */
static bool is_fork_server;

static void refuse(const char *prefix, const char *reason)
{
    char message[512];

    snprintf(message, sizeof message, "%s%s", prefix, reason);
    shim_warn("%s; this process is not observed", message);
    lock_acquire();
    shim.is_on = false;
    ledger.header->message = ledger_add_text(message);
    ledger.header->state = LEDGER_REFUSED;
    lock_release();
}

/* A child that the program forks shares the parent's ledger, and must not write to it. The shim's
 * own children get a copy, and switch it on again. */
static void after_fork_in_child(void)
{
    shim.is_on = false;
}

static void record_what_runs(void)
{
    static char version[8192]; /* MPICH's version string needs that much */
    int length;
    int (*get_version)(char *, int *) = symbol_next("PMPI_Get_library_version");

    if (get_version)
        get_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    ledger.header->version = ledger_add_text(version);
    modules_add_all_to_ledger();
}

static void start(void)
{
    const char *folder = variable_value(VARIABLE_OUT);
    const char *problem;

    shim.under_valgrind = RUNNING_ON_VALGRIND;
    shim.under_sanitizer = sanitizer_owns_heap();
    if (!ledger_open(folder && *folder ? folder : "commfault-out"))
        return;
    record_what_runs();
    symbols_find_all_next();
    ledger.header->flags |= interposition_is_complete() ? 0 : LEDGER_HOOKS_BYPASSED;
    job_identity_record();
    if ((problem = layout_learn_before_start()) || (problem = unwinder_load())) {
        refuse("", problem);
    } else if ((problem = faults_start())) {
        refuse("COMMFAULT_INJECT: ", problem);
    } else {
        heap_hooks_choose();
        /* Valgrind and the sanitizers keep freed memory from reuse themselves. */
        quarantine_start(!shim.under_valgrind && heap_hooks_see_blocks());
        way_out_start();
        ending_start();
        bound_calls_redirect();
        probes_catch_up(true);
        python_start();
        birth_numbers_start();
        scopes_start();
        is_fork_server = fork_server_start();
        shim.sites_are_on =
            history_start() || faults_use_any_site() || is_fork_server || shim.runs_workload;
        if (!faults_have_rules() && !is_fork_server && !shim.runs_workload)
            heap_bypass_start();
        pthread_atfork(NULL, NULL, after_fork_in_child);
        shim.is_on = true;
    }
}

void lifecycle_first_call(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start);
}

void lifecycle_before_start(const struct call_spec *spec)
{
    /* When MPI is running already, a new session builds only itself. The phase stays as it is,
     * because other threads may be in the middle of calls. */
    if (instances > 0 && spec->class == CLASS_SESSION)
        return;
    shim.phase = PHASE_STARTING;
    ledger.header->state = LEDGER_STARTING;
    /* Otherwise both wait until the start has succeeded, which this one may never do. */
    if (faults_reach_start() && ledger.header->rank < 0) {
        ledger.header->job = launcher_job_identity(0);
        ledger.header->size = launcher_job_size();
        ledger.header->rank = launcher_rank();
        signals_start();
    }
}

static void begin_observing(const struct world_position *position, bool returns_session)
{
    if (ledger.header->rank < 0)
        ledger.header->job = launcher_job_identity(position->name.job);
    shim.own_job = position->name.job;
    ledger.header->rank = (int32_t)position->name.rank;
    ledger.header->size = position->size ? (uint32_t)position->size : launcher_job_size();
    ledger.header->flags |= layout_threads_run() ? LEDGER_THREADS : 0;
    ledger.header->flags |= layout_is_thread_multiple() ? LEDGER_THREAD_MULTIPLE : 0;
    ledger.header->flags |= layout_pml_is_ob1() ? 0 : LEDGER_UNSEEN_MESSAGES;
    shim.phase = PHASE_RUNNING;
    instances++;
    scan_everything();
    refcount_accept_initial(returns_session);
    EACH_OBJECT (object) {
        if (object_is_readable(object))
            history_watch_if_wanted(object);
    }
    site_hooks_attach_to_pml();
    operation_hooks_start();
    context_ids_start();
    signals_start();
    if (!shim.sites_are_on)
        lock_bias_to_this_thread();
    ledger.header->state = LEDGER_RUNNING;
}

static void name_predefined_objects(void)
{
    for (const struct predefined_name *name = predefined_names; name->symbol; name++) {
        const void *address = symbol_variable(name->symbol);
        lock_acquire();
        const struct object *object = object_find(CLASS_NONE, address);
        if (object && !object->record->object.name)
            object->record->object.name = ledger_add_text(name->in_mpi);
        lock_release();
    }
}

/* Lets the command tell a rank that waits in MPI from one that runs the program's own code. */
static int count_poll(void)
{
    if (shim.is_on && shim.phase != PHASE_FINALIZED) {
        ledger.header->poll_count++;
        ledger.header->polling_thread = thread_id();
    }
    return 0;
}

static void start_counting_polls(void)
{
    if (faults_have_rules() || shim.runs_workload)
        NEXT(opal_progress_register)(count_poll);
}

void lifecycle_apply_rules(void)
{
    lock_end_bias();
    heap_bypass_end();
    heap_hooks_choose();
    lock_acquire();
    shim.sites_are_on = true;
    bool is_running = shim.phase == PHASE_RUNNING;
    if (is_running) {
        site_hooks_attach_to_pml();
        operation_hooks_start();
    }
    lock_release();
    if (is_running) {
        mpi_call_site_start();
        start_counting_polls();
    }
}

void lifecycle_serve_forks(void)
{
    if (!is_fork_server || !shim.is_on)
        return;
    is_fork_server = false;
    lock_acquire();
    modules_add_all_to_ledger(); /* or else every child would */
    lock_release();
    fork_server_run();
    /* This is now a child, with the rules of its scenario. The command has checked them. */
    faults_start();
    way_out_start();
    shim.is_brief = variable_value(VARIABLE_BRIEF) != NULL;
    lifecycle_apply_rules();
}

void lifecycle_after_start_returns(void)
{
    if (!variable_value(VARIABLE_CASE))
        lifecycle_serve_forks();
}

void lifecycle_after_start(const struct call_spec *spec, bool succeeded)
{
    struct world_position position;

    if (shim.phase == PHASE_RUNNING) {
        __atomic_add_fetch(&instances, succeeded, __ATOMIC_RELAXED);
        return;
    }
    if (!succeeded) {
        shim.phase = instances ? PHASE_RUNNING : PHASE_BEFORE_START;
        return;
    }
    const char *problem = layout_learn_after_start(&position);
    if (!problem && !(ledger.header->classes_seen & 1U << CLASS_COMMUNICATOR))
        problem = "Open MPI's classes could not be hooked: it may be linked statically, or have "
                  "been started before the shim";
    if (problem) {
        refuse("", problem);
        return;
    }
    name_predefined_objects();
    pointer_search_start();
    error_returns_start();
    lock_acquire();
    begin_observing(&position, spec->class == CLASS_SESSION);
    lock_release();
    mpi_call_site_start();
    start_counting_polls();
}

bool lifecycle_before_end(struct active_call *call)
{
    if (shim.phase != PHASE_RUNNING || thread_calls.depth > 1 || instances > 1)
        return false;
    modules_add_all_to_ledger();
    scan_everything();
    global_holders_find();
    refcount_check(call);
    shim.phase = PHASE_FINALIZING;
    shim.finalizing_call = call->spec;
    shim.finalize_serial = call->serial;
    shim.finalize_caller = call->caller;
    shim.finalize_thread = thread_calls.number;
    shim.finalize_stack = call->stack->slot;
    if (call->subject)
        handle_release(call->subject, NULL);
    /* Delete callbacks run from here on. Popping this call makes theirs outermost calls of the
     * program. */
    call_pop();
    return true;
}

void lifecycle_after_end(void)
{
    if (instances == 0 || __atomic_sub_fetch(&instances, 1, __ATOMIC_RELAXED) > 0)
        return;
    lost_objects_after_teardown();
    birth_numbers_record();
    /* Objects that survived the teardown can no longer be used or freed, even if a later session
     * starts MPI again, so their records are final. */
    EACH_OBJECT (object) {
        if (object_is_readable(object) &&
            !retain_rules_of(object_class(object))->outlives_finalize) {
            object->is_frozen = true;
            object_unlist(object);
        }
    }
    shim.phase = PHASE_FINALIZED;
    shim.finalizing_call = NULL;
    ledger.header->signal = 0; /* any signal recorded earlier was not fatal */
    ledger_finalize();
}
