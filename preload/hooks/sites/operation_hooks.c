#include "preload/hooks/sites/operation_hooks.h"

#include "preload/base/lock.h"
#include "preload/faults/faults.h"
#include "preload/faults/internal_requests.h"
#include "preload/faults/operation_owner.h"
#include "preload/ompi/layout.h"
#include "preload/ompi/operations.h"

/* Each component has its own function for an operation, and each function needs a hook of its own,
 * since the arguments do not say which one was meant. */
enum {
    MAX_HOOKS = 512
};

static struct hook {
    operation_function *real;
    const struct operation_spec *spec;
    enum site site;
} hooks[MAX_HOOKS];
static unsigned hook_count;
static bool are_on;

/* The collective that this thread is inside. The messages and collectives that it consists of are
 * its own, but those under a further polling loop are not. */
static _Thread_local struct enclosing_collective {
    bool exists;
    unsigned polling_loops;
    struct creation owner; /* its `spec` is NULL if it has none */
} enclosing;

struct operation {
    const struct hook *hook;
    void *const *arguments;
    struct creation owner;
    bool is_part; /* of a collective */
};

static bool find_owner(struct operation *operation)
{
    const struct hook *hook = operation->hook;
    const struct object *communicator =
        object_find_exact(CLASS_COMMUNICATOR, operation->arguments[hook->spec->communicator]);
    struct operation_origin origin = operation_origin();
    struct creation *owner = &operation->owner;

    operation->is_part = enclosing.exists && enclosing.polling_loops == origin.polling_loops;
    if (operation->is_part) {
        *owner = (struct creation){enclosing.owner.spec, enclosing.owner.serial};
        return hook->site == SITE_MESSAGE && owner->spec;
    }
    /* Under the polling loop, a message may be a later round of anybody's nonblocking collective.
     */
    bool may_be_round =
        hook->site == SITE_MESSAGE && origin.polling_loops &&
        !tag_may_be_a_creations(integer_argument(operation->arguments[MESSAGE_TAG_ARGUMENT]));
    bool has_owner = !may_be_round && communicator && object_is_readable(communicator) &&
                     operation_find_owner(origin, communicator, owner);
    if (hook->site == SITE_COLLECTIVE) {
        if (has_owner)
            creation_identify_collective(owner, communicator);
        enclosing = (struct enclosing_collective){true, origin.polling_loops,
                                                  has_owner ? *owner : (struct creation){0}};
    }
    return has_owner;
}

/* A receive that fails on entry leaves its status as it was, which in Open MPI's own code means
 * uninitialised. The audit must give the same result each time, so it chooses the rubbish. */
static void spoil_status(struct ompi_status *status)
{
    if (status && shim.runs_workload)
        *status = (struct ompi_status){INT32_MAX, INT32_MAX, .byte_count = (size_t)1 << 32};
}

__attribute__((noinline)) static int run_operation(OPERATION_PARAMETERS, const struct hook *hook)
{
    if (!shim.is_on || !operation_may_have_owner())
        return hook->real(OPERATION_ARGUMENTS);
    const struct operation_spec *spec = hook->spec;
    struct operation operation = {hook, (void *const[]){OPERATION_ARGUMENTS}};
    struct enclosing_collective outer = enclosing;

    lock_acquire();
    bool has_owner = find_owner(&operation);
    int result =
        has_owner ? fault_at_visit(&(struct visit){hook->site, &operation.owner, spec->name}) : 0;
    lock_release();
    if (result == 0)
        result = hook->real(OPERATION_ARGUMENTS);
    else if (spec->has_status)
        spoil_status(operation.arguments[spec->communicator + 1]);
    enclosing = outer;
    if (result == 0 && has_owner && spec->request_is_followed && shim.is_on) {
        lock_acquire();
        internal_request_started(*(void **)operation.arguments[spec->communicator + 1],
                                 &operation.owner, operation.is_part ? NULL : spec->name);
        lock_release();
    }
    return result;
}

/* Applies X to the octal numbers from 0000 to 0777. */
/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n)                                                                           \
    EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3)                                    \
    EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_HOOK_NUMBER(X)                                                                        \
    SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03)                        \
    SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
/* clang-format on */

#define DEFINE_ENTRY(number)                                                                       \
    static int enter_##number(OPERATION_PARAMETERS)                                                \
    {                                                                                              \
        return run_operation(OPERATION_ARGUMENTS, &hooks[number]);                                 \
    }
EACH_HOOK_NUMBER(DEFINE_ENTRY)

#define NAME_ENTRY(number) enter_##number,
static operation_function *const entries[MAX_HOOKS] = {EACH_HOOK_NUMBER(NAME_ENTRY)};

static void hook_slot(void **slot, const struct operation_spec *spec, enum site site)
{
    unsigned index = 0;

    if (!*slot || address_is_in_shim(*slot))
        return;
    while (index < hook_count && (hooks[index].real != *slot || hooks[index].spec != spec))
        index++;
    if (index == MAX_HOOKS) {
        ledger.header->flags |= LEDGER_UNHOOKED_COLLECTIVES;
        return;
    }
    if (index == hook_count)
        hooks[hook_count++] = (struct hook){*slot, spec, site};
    *slot = entries[index];
}

void operation_hooks_attach(const struct object *communicator)
{
    if (!are_on || shim.phase != PHASE_RUNNING)
        return;
    void **table = layout_collectives(object_address(communicator));
    if (!table)
        ledger.header->flags |= LEDGER_UNHOOKED_COLLECTIVES;
    for (size_t index = 0; table && index < COUNT_OF(collective_specs); index++) {
        const struct operation_spec *spec = &collective_specs[index];
        if (spec->slot < FIRST_AGREEMENT_SLOT || layout_has_agreements())
            hook_slot(&table[2 * (size_t)spec->slot], spec, SITE_COLLECTIVE);
    }
}

void operation_hooks_start(void)
{
    are_on |= faults_need_visits(SITE_COLLECTIVE) || faults_need_visits(SITE_MESSAGE) ||
              faults_need_visits(SITE_COMPLETION) || faults_need_visits(SITE_KILL);
    if (!are_on)
        return;
    for (size_t index = 0; index < COUNT_OF(message_specs); index++)
        hook_slot(&layout_message_slots()[message_specs[index].slot], &message_specs[index],
                  SITE_MESSAGE);
    EACH_OBJECT (object) {
        if (object_is_readable(object) && object_has(object, FLAG_ACTIVATED))
            operation_hooks_attach(object);
    }
}
