#include "preload/hooks/sites/site_hooks.h"

#include "preload/base/lock.h"
#include "preload/checks/call_end_scan.h"
#include "preload/checks/misuses.h"
#include "preload/faults/damage.h"
#include "preload/faults/faults.h"
#include "preload/faults/way_out.h"
#include "preload/hooks/sites/operation_hooks.h"
#include "preload/loader/interposition.h"
#include "preload/loader/symbols.h"
#include "preload/model/heap_objects.h"
#include "preload/ompi/functions.h"
#include "preload/ompi/layout.h"

/* For each site, the argument that the blocking form is working on. A blocking form calls its _nb
 * form unless the compiler has inlined that, and the two must count as one visit of the site. */
static _Thread_local const void *blocking_subject[SITE_COUNT];
static _Thread_local const void *being_enabled;
static _Thread_local unsigned communicators_being_set;
static bool have_run;
static int (*real_add_comm)(void *communicator);
static int (*real_add_procs)(void *procs, size_t count);

static struct object *live_communicator(const void *address)
{
    struct object *object = object_find_exact(CLASS_COMMUNICATOR, address);

    return object && object_is_readable(object) ? object : NULL;
}

bool site_hooks_have_run(void)
{
    return have_run;
}

static int fault_on(enum site site, const void *communicator)
{
    /* Open MPI's components reach some hooks even where libmpi binds its own calls. */
    if (site == SITE_NEXTCID || site == SITE_ACTIVATE)
        have_run = true;
    if (!shim.is_on || !shim.sites_are_on)
        return 0;
    lock_acquire();
    const struct object *object = live_communicator(communicator);
    int error = object ? fault_at(site, object->creation) : 0;
    lock_release();
    return error;
}

/* Passes on what the real function of a step has returned. */
static int after_step(enum site site, const void *communicator, int result)
{
    if (result == 0 || !shim.is_on)
        return result;
    lock_acquire();
    const struct object *object = live_communicator(communicator);
    fault_happened(site, object ? object->creation : NULL, result);
    lock_release();
    return result;
}

static int fault_unless_counted(enum site site, const void *communicator)
{
    return blocking_subject[site] == communicator ? 0 : fault_on(site, communicator);
}

HOOK(ompi_comm_nextcid);
int ompi_comm_nextcid(void *communicator, STEP_PARAMETERS)
{
    const void *outer = blocking_subject[SITE_NEXTCID];
    int result = fault_on(SITE_NEXTCID, communicator);

    if (result)
        return result;
    blocking_subject[SITE_NEXTCID] = communicator;
    result = after_step(SITE_NEXTCID, communicator,
                        REAL(ompi_comm_nextcid)(communicator, STEP_ARGUMENTS));
    blocking_subject[SITE_NEXTCID] = outer;
    /* ompi_comm_fill_rest is static and cannot be hooked. ompi_comm_enable calls it right after
     * nextcid, so failing here leaves the same state as failing on its entry. */
    if (result == 0 && communicator == being_enabled)
        result = fault_on(SITE_FILL_REST, communicator);
    return result;
}

HOOK(ompi_comm_nextcid_nb);
int ompi_comm_nextcid_nb(void *communicator, STEP_PARAMETERS, void *request)
{
    int error = fault_unless_counted(SITE_NEXTCID, communicator);

    return error ? error : REAL(ompi_comm_nextcid_nb)(communicator, STEP_ARGUMENTS, request);
}

HOOK(ompi_comm_activate);
int ompi_comm_activate(void **communicator, STEP_PARAMETERS)
{
    const void *outer = blocking_subject[SITE_ACTIVATE];
    int result = fault_on(SITE_ACTIVATE, *communicator);

    if (result)
        return result;
    blocking_subject[SITE_ACTIVATE] = *communicator;
    result =
        after_step(SITE_ACTIVATE, NULL, REAL(ompi_comm_activate)(communicator, STEP_ARGUMENTS));
    blocking_subject[SITE_ACTIVATE] = outer;
    return result;
}

HOOK(ompi_comm_activate_nb);
int ompi_comm_activate_nb(void **communicator, STEP_PARAMETERS, void *request)
{
    int error = fault_unless_counted(SITE_ACTIVATE, *communicator);

    return error ? error : REAL(ompi_comm_activate_nb)(communicator, STEP_ARGUMENTS, request);
}

HOOK(ompi_comm_enable);
int ompi_comm_enable(void *parent, void *communicator, void *a2, void *a3, void *a4)
{
    if (shim.is_on) {
        lock_acquire();
        struct object *object = live_communicator(communicator);
        creation_begin(parent, NULL, NULL, 0, false);
        if (object)
            creation_adopt(object);
        creation_end();
        lock_release();
    }
    being_enabled = communicator;
    int result = REAL(ompi_comm_enable)(parent, communicator, a2, a3, a4);
    being_enabled = NULL;
    return result;
}

static int begin_set(const void *parent, const void *variable,
                     void *const groups[SET_GROUP_CANDIDATES])
{
    int error = 0;

    have_run = true;
    if (shim.is_on) {
        lock_acquire();
        error =
            fault_at(SITE_COMM_SET, creation_begin(parent, variable, groups, SET_GROUP_CANDIDATES,
                                                   communicators_being_set > 0));
        lock_release();
    }
    communicators_being_set++;
    return error;
}

static int end_set(int result)
{
    communicators_being_set--;
    creation_end();
    return result;
}

HOOK(ompi_comm_set);
int ompi_comm_set(SET_PARAMETERS)
{
    const void *outer = blocking_subject[SITE_COMM_SET];
    int result = begin_set(parent, new_communicator, SET_GROUPS);

    blocking_subject[SITE_COMM_SET] = new_communicator;
    if (!result)
        result = after_step(SITE_COMM_SET, NULL, REAL(ompi_comm_set)(SET_ARGUMENTS));
    blocking_subject[SITE_COMM_SET] = outer;
    return end_set(result);
}

HOOK(ompi_comm_set_nb);
int ompi_comm_set_nb(SET_PARAMETERS, void **request)
{
    if (blocking_subject[SITE_COMM_SET] == new_communicator)
        return REAL(ompi_comm_set_nb)(SET_ARGUMENTS, request);
    int error = begin_set(parent, new_communicator, SET_GROUPS);
    if (error)
        *request = NULL; /* the real function does this before it can fail */
    return end_set(error ? error : REAL(ompi_comm_set_nb)(SET_ARGUMENTS, request));
}

HOOK(ompi_attr_copy_all);
int ompi_attr_copy_all(void *type, void *from, void *to, void *a3, void *a4)
{
    int error = fault_on(SITE_ATTR_COPY, to);

    return error ? error
                 : after_step(SITE_ATTR_COPY, to, REAL(ompi_attr_copy_all)(type, from, to, a3, a4));
}

static int add_comm(void *communicator)
{
    int error = fault_on(SITE_ADD_COMM, communicator);

    return error ? error : after_step(SITE_ADD_COMM, communicator, real_add_comm(communicator));
}

static int fault_without_communicator(enum site site)
{
    if (!shim.is_on || !shim.sites_are_on)
        return 0;
    lock_acquire();
    int error = fault_at(site, NULL);
    lock_release();
    return error;
}

static int add_procs(void *procs, size_t count)
{
    /* With no procs to add, the real one cannot fail. */
    int error = count ? fault_without_communicator(SITE_ADD_PROCS) : 0;

    return error ? error : real_add_procs(procs, count);
}

static void swap_in(void **slot, void *hook, void *real)
{
    if (*slot && *slot != hook) {
        memcpy(real, slot, sizeof *slot);
        *slot = hook;
    }
}

void site_hooks_attach_to_pml(void)
{
    if (!shim.sites_are_on)
        return;
    swap_in(layout_add_comm_slot(), add_comm, &real_add_comm);
    swap_in(layout_add_procs_slot(), add_procs, &real_add_procs);
}

HOOK(mca_pml_base_select);
int mca_pml_base_select(void *a0, void *a1)
{
    int result = REAL(mca_pml_base_select)(a0, a1);

    if (result == 0 && shim.is_on)
        site_hooks_attach_to_pml();
    return result;
}

HOOK(ompi_comm_request_get);
void *ompi_comm_request_get(void)
{
    const struct active_call *call = current_program_call();
    /* Its caller does not say which creation it works for. */
    bool is_for_call = call && !nonblocking_creations();

    if (is_for_call && fault_without_communicator(SITE_COMM_REQUEST))
        return NULL;
    void *request = REAL(ompi_comm_request_get)();
    if (request && shim.is_on && shim.sites_are_on) {
        lock_acquire();
        heap_objects_add_request(request, is_for_call ? call->spec : NULL,
                                 is_for_call ? call->serial : 0);
        lock_release();
    }
    return request;
}

HOOK(ompi_comm_request_return);
void ompi_comm_request_return(void *request)
{
    if (shim.is_on && shim.sites_are_on && request) {
        lock_acquire();
        damage_note_returned_request(request);
        heap_objects_remove(request);
        lock_release();
    }
    REAL(ompi_comm_request_return)(request);
}

HOOK(mca_coll_base_comm_select);
int mca_coll_base_comm_select(void *communicator)
{
    int result = fault_on(SITE_COLL_SELECT, communicator);

    if (!result)
        result = after_step(SITE_COLL_SELECT, communicator,
                            REAL(mca_coll_base_comm_select)(communicator));
    if (!result && shim.is_on) {
        lock_acquire();
        struct object *object = live_communicator(communicator);
        if (object) {
            object->record->flags |= FLAG_ACTIVATED;
            operation_hooks_attach(object);
        }
        lock_release();
    }
    return result;
}

static int begin_free(const void *communicator, const void *free_function)
{
    struct object *object = object_find_exact(CLASS_COMMUNICATOR, communicator);

    if (object && object_has(object, FLAG_DEAD))
        misuse_record(object, MISUSE_DESTROYED, (struct use){.function = free_function});
    if (faults_await_result())
        way_out_note_release(communicator, free_function);
    if (!object || !object_is_readable(object) || shim.phase == PHASE_STARTING)
        return 0;
    /* A pending request may keep the communicator alive after this call has freed its local
     * communicator, so its fields must be read again. */
    if (thread_calls.depth > 0)
        scan_later(object);
    /* A real free fails only when an attribute's delete callback does. Open MPI's temporary
     * communicators have none, so only communicators with a handle are made to fail. */
    if (!shim.sites_are_on || object->holder_counts[HOLDER_HANDLES] == 0)
        return 0;
    return fault_at(SITE_FREE, object->creation);
}

HOOK(ompi_comm_free);
int ompi_comm_free(void **communicator)
{
    __typeof__(ompi_comm_free) *real = REAL(ompi_comm_free);
    int error = 0;

    if (shim.is_on) {
        lock_acquire();
        error = begin_free(*communicator, real);
        lock_release();
    }
    return error ? error : after_step(SITE_FREE, NULL, real(communicator));
}

HOOK(ompi_proc_lookup);
void *ompi_proc_lookup(struct proc_name name)
{
    void *proc = REAL(ompi_proc_lookup)(name);

    if (!proc && fault_without_communicator(SITE_PROC_RESOLVE)) {
        /* Creates the proc, as another thread could have done just after the lookup. What that
         * allocates is not this call's. */
        this_thread.ignores_blocks = true;
        NEXT(ompi_proc_for_name)(name);
        this_thread.ignores_blocks = false;
    }
    return proc;
}
