#include "preload/model/creations.h"

#include "inject/decide.h"
#include "preload/model/holders.h"
#include "preload/ompi/layout.h"

static struct nonblocking_creation *under_way;

/* The pending creation: it describes the next communicator that is born on this thread. */
static _Thread_local struct {
    struct creation creation;
    struct object *parent;
    struct nonblocking_creation *late; /* the one that has been waiting for this communicator */
    bool is_open;
    bool is_part;
    struct object *container;
    uint64_t container_serial;
} pending_creation;

/* The key leaves out each member's job number, because connected jobs may number a job
 * differently. */
static void add_members(struct creation *creation, const void *group)
{
    int size = live_group_size(group);

    for (int rank = 0; rank < size; rank++)
        creation->key += mix_bits(layout_member_name(group, rank).rank);
    creation->participants += (uint32_t)size;
}

static void add_groups_of(struct creation *creation, const struct object *communicator)
{
    struct field fields[MAX_FIELDS];

    layout_fields(CLASS_COMMUNICATOR, object_address(communicator), fields);
    add_members(creation, fields[0].value);
    if (fields[1].value != fields[0].value)
        add_members(creation, fields[1].value);
}

static uint64_t next_key(uint64_t members)
{
    static struct word_table counters;
    struct {
        struct word_entry members;
        uint64_t creations; /* how often these processes have made a communicator */
    } *counter = word_table_get(&counters, members, sizeof *counter);

    return mix_bits(members + ++counter->creations) | 1;
}

static void identify(struct creation *creation, const struct object *parent, void *const *groups,
                     size_t group_count)
{
    struct active_call *program_call = current_program_call();

    if (pending_creation.late) {
        creation->spec = pending_creation.late->spec;
        creation->serial = pending_creation.late->serial;
        creation->step = 1;
    } else if (program_call) {
        creation->spec = program_call->spec;
        creation->serial = program_call->serial;
        creation->step = ++program_call->creations;
    }
    for (size_t index = 0;
         creation->spec && creation->spec->traits & BY_GROUPS && index < group_count; index++)
        add_members(creation, groups[index]);
    if (creation->participants == 0 && parent && object_is_readable(parent))
        add_groups_of(creation, parent);
    ledger.header->creation = creation->key = next_key(creation->key);
}

void creation_identify_collective(struct creation *collective, const struct object *communicator)
{
    collective->key = 1; /* so that collectives are counted apart from creations */
    add_groups_of(collective, communicator);
    collective->key = next_key(collective->key);
}

static struct nonblocking_creation *creation_waiting_for(const void *variable)
{
    struct nonblocking_creation *creation;

    DL_FOREACH (under_way, creation) {
        if (!creation->communicator && creation->late_variable == variable)
            return creation;
    }
    return NULL;
}

const struct creation *creation_begin(const void *parent, const void *variable, void *const *groups,
                                      size_t group_count, bool is_part_of_another)
{
    struct object *parent_object = object_find_exact(CLASS_COMMUNICATOR, parent);

    pending_creation.creation = (struct creation){0};
    pending_creation.parent = is_part_of_another ? NULL : parent_object;
    pending_creation.late = creation_waiting_for(variable);
    pending_creation.is_open = true;
    pending_creation.is_part = is_part_of_another;
    if (shim.sites_are_on)
        identify(&pending_creation.creation, parent_object, groups, group_count);
    return &pending_creation.creation;
}

void creation_end(void)
{
    pending_creation.is_open = false;
}

void creation_set_container(struct object *container)
{
    const struct active_call *program_call = current_program_call();

    object_unpin(pending_creation.container);
    pending_creation.container = object_pin(container);
    pending_creation.container_serial = program_call ? program_call->serial : 0;
}

/* It is born inside whichever call drives Open MPI's progress, but belongs to the one that asked.
 */
static void adopt_late(struct nonblocking_creation *creation, struct object *communicator)
{
    creation->communicator = object_pin(communicator);
    communicator->is_nonblocking = true;
    communicator->record->serial = creation->serial;
    communicator->record->call = ledger_call_name(creation->spec);
}

void creation_adopt(struct object *communicator)
{
    const struct active_call *program_call = current_program_call();

    if (!pending_creation.is_open)
        return;
    pending_creation.is_open = false;
    if (pending_creation.late)
        adopt_late(pending_creation.late, communicator);
    communicator->record->flags |= pending_creation.is_part ? FLAG_LOCAL_COMMUNICATOR : 0;
    holders_set_possible_owner(communicator, EDGE_PARENT, pending_creation.parent);
    if (pending_creation.parent && program_call &&
        program_call->serial == pending_creation.container_serial)
        holders_set_possible_owner(communicator, EDGE_CONTAINER, pending_creation.container);
    if (shim.sites_are_on) {
        creation_forget(communicator);
        communicator->creation = arena_alloc(sizeof *communicator->creation);
        *communicator->creation = pending_creation.creation;
    }
}

void creation_forget(struct object *communicator)
{
    if (communicator->creation)
        arena_free(communicator->creation, sizeof *communicator->creation);
    communicator->creation = NULL;
}

void nonblocking_creation_add(const struct active_call *call, struct object *communicator,
                              const void *variable)
{
    struct nonblocking_creation *creation = arena_alloc(sizeof *creation);

    creation->spec = call->spec;
    creation->serial = call->serial;
    creation->communicator = object_pin(communicator);
    creation->late_variable = communicator ? NULL : variable;
    creation->parent = object_pin(call->subject);
    DL_APPEND(under_way, creation);
}

void nonblocking_creation_remove(struct nonblocking_creation *creation)
{
    object_unpin(creation->communicator);
    object_unpin(creation->parent);
    DL_DELETE(under_way, creation);
    arena_free(creation, sizeof *creation);
}

struct nonblocking_creation *nonblocking_creation_find(uint64_t serial)
{
    struct nonblocking_creation *creation;

    DL_SEARCH_SCALAR(under_way, creation, serial, serial);
    return creation;
}

struct nonblocking_creation *nonblocking_creations(void)
{
    return under_way;
}
