#include "preload/checks/lost_objects.h"

#include <limits.h>
#include <sys/param.h>

#include "preload/checks/pointer_search.h"
#include "preload/loader/symbols.h"
#include "preload/model/request_cache.h"
#include "preload/ompi/classes.h"
#include "preload/ompi/layout.h"
#include "preload/ompi/symbol_names.h"
#include "preload/stacks/modules.h"

enum {
    /* How many of the newest objects, besides its own, have their counts read after a call. */
    WATCHED = 16,
    WATCHED_WITH_RULES = 4096,
    LARGEST_REQUEST = 1024,
    PLAIN_BLOCKS_TO_A_PART = 2, /* as from a communicator through its table of attributes */
};

static const char *fortran_tables[COUNT_OF(fortran_table_symbols)];
static size_t fortran_table_size;

void lost_objects_start(void)
{
    const struct opal_class *class = symbol_variable(FORTRAN_TABLE_CLASS_SYMBOL);

    fortran_table_size = class ? class->size : 0;
    for (size_t index = 0; fortran_table_symbols[index]; index++)
        fortran_tables[index] = symbol_variable(fortran_table_symbols[index]);
}

void lost_objects_at_call_end(const struct call_spec *spec, uint64_t serial)
{
    static uint32_t looks;
    size_t left = shim.sites_are_on ? WATCHED_WITH_RULES : WATCHED;
    struct heap_object *object = heap_table.oldest;

    looks++;
    for (size_t seen = 0; left > 0 && seen < heap_table.count; seen++) {
        object = object->prev; /* the oldest object's predecessor is the newest */
        if (object->is_request || heap_object_is_freed(object))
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
    return ledger_add_event(
        RECORD_LOST_OBJECT,
        &(struct ledger_event){
            .call = ledger_call_name(object->call),
            .stack = object->stack,
            .count = object->is_request ? 1 : layout_count(heap_object_address(object)),
            .serial = object->serial,
            .lost = {object->class_name, object->size, object->call_number, object->caching, holder,
                     ledger_call_name(object->retaining_call), object->retaining_serial}});
}

static bool mark_as_part(struct heap_object *object, void *unused)
{
    (void)unused;
    return !object->is_part && (object->is_part = true);
}

static void search_object(struct pointer_search *search, const void *address)
{
    pointer_search_from(search, address, layout_class_of(address)->size);
}

/* The program may have kept a handle to a request that is gone, so its class is not read. */
static void search_request(const void *request, void *search)
{
    pointer_search_from(search, request, LARGEST_REQUEST);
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
static void record_lost_requests(struct pointer_search *search)
{
    for (struct heap_object *object = heap_table.oldest, *following; object; object = following) {
        void *request = heap_object_address(object);
        following = object->next;
        if (!object->is_request || heap_object_is_freed(object))
            continue;
        if (layout_request(request).is_in_use && !request_record(request)) {
            record_loss(object, 0);
            search_object(search, request);
        }
        heap_objects_remove(request);
    }
}

static void mark_parts_of_leftovers(struct pointer_search *search)
{
    EACH_OBJECT (object) {
        struct heap_object *itself = heap_objects_find(object_address(object));
        if (object_class(object) == CLASS_REQUEST)
            search_request(object_address(object), search);
        if (!is_left_over(object))
            continue;
        if (itself)
            itself->is_part = true;
        search_object(search, object_address(object));
    }
    request_cache_visit(search_request, search);
}

/* Whether one stack has made so many live objects that the judge would report them. Only then is it
 * worth the search that tells a cache from a leak. */
static bool has_repeated_births(void)
{
    uint8_t births[1024] = {0};

    EACH_HEAP_OBJECT (object) {
        if (!object->is_part && ++births[object->stack % sizeof births] == FEWEST_REPEATED_LOSSES)
            return true;
    }
    return false;
}

static bool mark_as_cached(struct heap_object *object, void *caching)
{
    uint8_t before = object->caching;

    object->caching |= *(enum caching *)caching;
    return object->caching != before;
}

/* Skips the tables of Fortran handles, since they point at every object, lost or not. */
static void search_globals(struct pointer_search *search, const char *start, const char *end)
{
    while (start < end) {
        const char *table = end;
        for (const char *const *other = fortran_tables; *other; other++)
            table = *other >= start && *other < table ? *other : table;
        pointer_search_from(search, start, (size_t)(table - start));
        start = table + MAX(fortran_table_size, sizeof start);
    }
}

static void mark_caches(enum caching caching)
{
    struct pointer_search search = {mark_as_cached, &caching,
                                    caching == CACHED_NEARBY ? 0 : UINT_MAX};

    if (!pointer_search_begin(&search))
        return;
    for (const struct module *module = NULL; (module = modules_next(module));) {
        if (module->is_loaded && module->role == MODULE_MPI && !module_contains(module, &ledger))
            search_globals(&search, (const char *)module->data_start,
                           (const char *)module->data_end);
    }
    /* The linker may have moved the predefined objects into the program. */
    EACH_OBJECT (object) {
        if (object_is_readable(object) && object_has(object, FLAG_PREDEFINED))
            search_object(&search, object_address(object));
    }
    pointer_search_end(&search);
}

void lost_objects_before_teardown(void)
{
    struct pointer_search search = {mark_as_part, .most_plain_blocks = PLAIN_BLOCKS_TO_A_PART};

    if (heap_table.count == 0 || !pointer_search_begin(&search))
        return;
    record_lost_requests(&search);
    mark_parts_of_leftovers(&search);
    /* These searches are slow, and an audit needs neither: it reports every loss. */
    if (!pointer_search_end(&search) || shim.runs_workload)
        return;
    if (ledger.header->fired_rules)
        mark_caches(CACHED_NEARBY);
    if (has_repeated_births())
        mark_caches(CACHED_ANYHOW);
}

/* An object from the same stack as its holder is a loss of its own, as the nodes of a list are. */
static bool record_as_held(struct heap_object *object, void *holder_pointer)
{
    const struct heap_object *holder = holder_pointer;

    if (object->record || object->is_part || object->stack == holder->stack)
        return false;
    object->record = record_loss(object, holder->record);
    return true;
}

/* A leaked request can keep one of Open MPI's own communicators alive through the teardown. The
 * request is the finding, so that communicator's parts are not reported. */
static void mark_parts_of_survivors(void)
{
    struct pointer_search search = {mark_as_part, .most_plain_blocks = PLAIN_BLOCKS_TO_A_PART};

    if (heap_table.count == 0 || !pointer_search_begin(&search))
        return;
    EACH_OBJECT (object) {
        if (object_class(object) == CLASS_COMMUNICATOR && object_has(object, FLAG_INITIAL) &&
            !object_has(object, FLAG_DEAD | FLAG_PREDEFINED))
            pointer_search_from(&search, object_address(object), object->record->object.extent);
    }
    pointer_search_end(&search);
}

/* A container is made before its contents, so the oldest object is taken for the holder. */
static void record_survivors(void)
{
    struct pointer_search search = {record_as_held, .most_plain_blocks = PLAIN_BLOCKS_TO_A_PART};

    if (heap_table.count == 0 || ledger.header->flags & LEDGER_SEARCH_CUT_SHORT ||
        !pointer_search_begin(&search))
        return;
    EACH_HEAP_OBJECT (object) {
        if (object->record || object->is_part || object->is_request)
            continue;
        object->record = record_loss(object, 0);
        search.context = object;
        pointer_search_from(&search, heap_object_address(object), object->size);
    }
    pointer_search_end(&search);
}

void lost_objects_after_teardown(void)
{
    mark_parts_of_survivors();
    record_survivors();
    while (heap_table.oldest)
        heap_objects_remove(heap_object_address(heap_table.oldest));
}
