#include "preload/checks/lost_objects.h"

#include <limits.h>
#include <sys/param.h>

#include "preload/checks/pointer_search.h"
#include "preload/model/requests.h"
#include "preload/ompi/classes.h"
#include "preload/ompi/layout.h"

enum {
    /* How many of the newest objects, besides its own, have their counts read after a call. */
    WATCHED = 16,
    WATCHED_WITH_RULES = 4096,
    LARGEST_REQUEST = 1024,
    PLAIN_BLOCKS_TO_A_PART = 2, /* as from a communicator through its table of attributes */
    /* The kinds of root that lead to an object, besides those of enum caching. */
    MAY_BE_IN_USE = 1 << 4,
    BLOCK_IS_CACHED = 1 << 5, /* it means nothing for other objects */
    PART_OF_LEFTOVER = 1 << 6,
    HELD_BY_LOST = 1 << 7,
};

void lost_objects_at_call_end(const struct call_spec *spec, uint64_t serial)
{
    static uint32_t looks;
    size_t left = shim.sites_are_on ? WATCHED_WITH_RULES : WATCHED;

    looks++;
    for (struct heap_object *object = NULL; left > 0 && (object = heap_objects_before(object));) {
        if (object->is_request || heap_object_is_block(object) || !heap_object_lives(object))
            continue;
        int32_t count = layout_count(heap_object_address(object));
        bool was_watched = !object->last_look || object->last_look == looks - 1;
        if (was_watched && count > MAX(object->last_count, 1) && object->serial != serial) {
            object->retaining_call = spec;
            object->retaining_serial = serial;
        }
        object->last_count = count;
        object->last_look = looks;
        left -= object->serial != serial;
    }
}

static uint32_t record_loss(const struct heap_object *object, uint32_t holder)
{
    bool is_counted = !object->is_request && !heap_object_is_block(object);

    return ledger_add_event(
        heap_object_is_block(object) ? RECORD_LOST_BLOCK : RECORD_LOST_OBJECT,
        &(struct ledger_event){.call = ledger_call_name(object->call),
                               .stack = stack_join(object->stack),
                               .count = is_counted ? layout_count(heap_object_address(object)) : 1,
                               .serial = object->serial,
                               .lost = {object->class_name, object->size, object->call_number,
                                        object->reached_from & (CACHED_NEARBY | CACHED_ANYHOW),
                                        holder, ledger_call_name(object->retaining_call),
                                        object->retaining_serial,
                                        address_hash(heap_object_address(object))}});
}

static void search_object(struct pointer_search *search, const void *address)
{
    pointer_search_from(search, address, layout_class_of(address)->size);
}

/* Whether the program or Open MPI has yet to free this tracked object. If nobody does, the object
 * is a finding of its own, and its parts must not be further findings. */
static bool is_left_over(const struct object *object)
{
    enum object_class class = object_class(object);

    if (object_has(object, FLAG_DEAD | FLAG_INITIAL) || class == CLASS_PROC)
        return false;
    return class_is_counted(class) || (class_has_hooked_destructor(class) && !object->is_destroyed);
}

/* The teardown destroys the free lists, so their requests are judged before it. */
static void search_requests(struct pointer_search *search)
{
    EACH_HEAP_OBJECT (object) {
        void *request = heap_object_address(object);
        if (object->is_request && layout_request(request).is_in_use && !request_held(request)) {
            record_loss(object, 0);
            search_object(search, request);
        }
    }
    /* The program may have kept a handle to a request that is gone, so its class is not read. */
    EACH_IN (request, store.requests) {
        if (!object_has(request, FLAG_DEAD))
            pointer_search_from(search, object_address(request), LARGEST_REQUEST);
    }
}

static void search_leftovers(struct pointer_search *search)
{
    search_requests(search);
    EACH_OBJECT (object) {
        if (!is_left_over(object))
            continue;
        struct heap_object *itself = heap_objects_find(object_address(object));
        if (itself)
            itself->reached_from |= PART_OF_LEFTOVER;
        search_object(search, object_address(object));
    }
}

static bool may_be_lost(const struct heap_object *object)
{
    unsigned excuses =
        PART_OF_LEFTOVER | MAY_BE_IN_USE | (heap_object_is_block(object) ? BLOCK_IS_CACHED : 0);

    return !object->is_request && !object->record && !(object->reached_from & excuses);
}

/* Whether one stack has made so many live objects that the judge would report them. Only then is it
 * worth the search that tells a cache from a leak. */
static bool has_repeated_births(void)
{
    uint8_t births[1024] = {0};

    EACH_HEAP_OBJECT (object) {
        if (may_be_lost(object) && !heap_object_is_block(object) &&
            ++births[stack_join(object->stack) % sizeof births] == FEWEST_REPEATED_LOSSES)
            return true;
    }
    return false;
}

static void search_caches(struct pointer_search *search)
{
    pointer_search_from_mpi_globals(search);
    /* The linker may have moved the predefined objects into the program. */
    EACH_OBJECT (object) {
        if (object_is_readable(object) && object_has(object, FLAG_PREDEFINED))
            search_object(search, object_address(object));
    }
}

/* A leaked request can keep one of Open MPI's own communicators alive through the teardown. The
 * request is the finding, so that communicator's parts are not reported. */
static void search_survivors(struct pointer_search *search)
{
    EACH_OBJECT (object) {
        if (object_class(object) == CLASS_COMMUNICATOR && object_has(object, FLAG_INITIAL) &&
            !object_has(object, FLAG_DEAD | FLAG_PREDEFINED))
            pointer_search_from(search, object_address(object), object->record->object.extent);
    }
}

static bool may_have_lost_blocks(void)
{
    EACH_HEAP_OBJECT (object) {
        if (heap_object_is_block(object) && may_be_lost(object))
            return true;
    }
    return false;
}

/* A transport's state for a peer is of use until the teardown, which does not free all of it. */
static void search_contacts(struct pointer_search *search)
{
    EACH_OBJECT (object) {
        if (object_class(object) == CLASS_CONTACT && object_is_readable(object))
            search_object(search, object_address(object));
    }
}

static bool is_from_pmix(struct heap_object *object, void *unused)
{
    (void)unused;
    return object->is_from_pmix;
}

/* PMIx's memory is full of stale pointers, so it excuses only PMIx's own blocks. */
static void search_caches_of_pmix(struct pointer_search *search)
{
    bool has_candidate = false;

    EACH_HEAP_OBJECT (object)
        has_candidate |= object->is_from_pmix && may_be_lost(object);
    search->accept = is_from_pmix;
    if (has_candidate)
        pointer_search_from_pmix_globals(search);
}

/* Much of what Open MPI sets up at its first use stays until the process ends, as do the
 * caches of the C library and of PMIx. Before the teardown, a request's old pointer to its buffer
 * would hide many a loss. */
static void search_lasting_caches(struct pointer_search *search)
{
    pointer_search_from_mpi_globals(search);
    if (may_have_lost_blocks())
        pointer_search_from_system_globals(search);
    if (may_have_lost_blocks())
        search_caches_of_pmix(search);
}

static void search_running_library(struct pointer_search *search)
{
    EACH_OBJECT (object) {
        if (object_is_readable(object) && class_is_counted(object_class(object)))
            search_object(search, object_address(object));
    }
    EACH_HEAP_OBJECT (object) {
        if (object->serial != ledger.header->fault_serial && may_be_lost(object)) {
            object->reached_from |= MAY_BE_IN_USE;
            pointer_search_from(search, heap_object_address(object), object->size);
        }
    }
    search_lasting_caches(search);
}

/* An object from the same stack as its holder is a loss of its own, as the nodes of a list are. */
static bool record_as_held(struct heap_object *object, void *holder_pointer)
{
    const struct heap_object *holder = holder_pointer;

    if (!may_be_lost(object) || stack_join(object->stack) == stack_join(holder->stack) ||
        (heap_object_is_block(holder) && !heap_object_is_block(object)))
        return false;
    object->record = record_loss(object, holder->record);
    return true;
}

/* A container is made before its contents, so the oldest is taken for the holder. Objects come
 * before plain blocks, since they have names. */
static void record_losses(struct pointer_search *search)
{
    search->accept = record_as_held;
    for (int takes_blocks = false; takes_blocks <= true; takes_blocks++) {
        EACH_HEAP_OBJECT (object) {
            if (!may_be_lost(object) || heap_object_is_block(object) != takes_blocks)
                continue;
            object->record = record_loss(object, 0);
            search->context = object;
            pointer_search_from(search, heap_object_address(object), object->size);
        }
    }
}

/* Marks all that these roots lead to. After a search that was cut short, nothing is called lost. */
static void run(void (*roots)(struct pointer_search *), uint8_t root_kind, unsigned plain_blocks)
{
    if (heap_objects_oldest() && !(ledger.header->flags & LEDGER_SEARCH_CUT_SHORT))
        pointer_search_run((struct pointer_search){root_kind, plain_blocks}, roots);
}

void lost_objects_before_teardown(void)
{
    run(search_leftovers, PART_OF_LEFTOVER, PLAIN_BLOCKS_TO_A_PART);
    if (may_have_lost_blocks())
        run(search_contacts, BLOCK_IS_CACHED, 0);
    /* These searches are slow, and an audit needs neither: it reports every loss. */
    if (!shim.runs_workload && ledger.header->fired_rules)
        run(search_caches, CACHED_NEARBY, 0);
    if (!shim.runs_workload && has_repeated_births())
        run(search_caches, CACHED_ANYHOW, UINT_MAX);
}

void lost_objects_after_teardown(void)
{
    run(search_survivors, PART_OF_LEFTOVER, PLAIN_BLOCKS_TO_A_PART);
    if (may_have_lost_blocks())
        run(search_lasting_caches, BLOCK_IS_CACHED, UINT_MAX);
    run(record_losses, HELD_BY_LOST, PLAIN_BLOCKS_TO_A_PART);
    heap_objects_clear();
}

void lost_objects_when_stopped(void)
{
    if (!shim.runs_workload || !ledger.header->fired_rules || shim.phase != PHASE_FINALIZING ||
        ledger.header->fault_serial >= shim.finalize_serial)
        return;
    run(search_running_library, MAY_BE_IN_USE, UINT_MAX);
    run(record_losses, HELD_BY_LOST, PLAIN_BLOCKS_TO_A_PART);
    ledger.header->flags |= LEDGER_SEARCHED_WHEN_STOPPED;
}
