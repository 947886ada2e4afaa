#include "preload/creations.h"

#include "inject/decide.h"
#include "preload/faults.h"
#include "preload/holders.h"
#include "preload/members.h"

/* How often one set of processes has made a communicator. */
struct tradition {
    uint64_t members;
    uint64_t creations;
    UT_hash_handle hh;
};

static struct tradition *traditions;

static _Thread_local struct {
    struct creation creation;
    struct object *parent;
    bool is_open;
    bool is_part;
    struct object *container;
    uint64_t container_serial;
} coming;

/* Leaves out the job's number, which a connected job may know by another. */
static void add_members(struct creation *creation, const void *group)
{
    int size = members_count(group);

    for (int rank = 0; rank < size; rank++)
        creation->key += mix_bits(members_name(group, rank).rank);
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
    struct tradition *tradition;

    HASH_FIND(hh, traditions, &members, sizeof members, tradition);
    if (!tradition) {
        tradition = arena_alloc(sizeof *tradition);
        tradition->members = members;
        HASH_ADD(hh, traditions, members, sizeof members, tradition);
    }
    return mix_bits(members + ++tradition->creations) | 1;
}

static void identify(struct creation *creation, const struct object *parent, void *const *groups,
                     size_t group_count)
{
    struct call *origin = frame_origin();

    if (origin) {
        creation->spec = origin->spec;
        creation->serial = origin->serial;
        creation->step = ++origin->creations;
    }
    for (size_t index = 0; origin && origin->spec->traits & BY_GROUPS && index < group_count;
         index++)
        add_members(creation, groups[index]);
    if (creation->participants == 0 && parent && object_is_readable(parent))
        add_groups_of(creation, parent);
    ledger->creation = creation->key = next_key(creation->key);
}

const struct creation *creation_begin(const void *parent, void *const *groups, size_t group_count,
                                      bool is_part_of_another)
{
    struct object *parent_object = object_find_exact(CLASS_COMMUNICATOR, parent);

    coming.creation = (struct creation){0};
    coming.parent = is_part_of_another ? NULL : parent_object;
    coming.is_open = true;
    coming.is_part = is_part_of_another;
    if (faults_are_set)
        identify(&coming.creation, parent_object, groups, group_count);
    return &coming.creation;
}

void creation_end(void)
{
    coming.is_open = false;
}

void creation_set_container(struct object *container)
{
    const struct call *origin = frame_origin();

    object_unpin(coming.container);
    coming.container = object_pin(container);
    coming.container_serial = origin ? origin->serial : 0;
}

void creation_adopt(struct object *communicator)
{
    const struct call *origin = frame_origin();

    if (!coming.is_open)
        return;
    coming.is_open = false;
    communicator->record->flags |= coming.is_part ? FLAG_PART : 0;
    holders_set_keeper(communicator, EDGE_PARENT, coming.parent);
    if (coming.parent && origin && origin->serial == coming.container_serial)
        holders_set_keeper(communicator, EDGE_CONTAINER, coming.container);
    if (faults_are_set) {
        creation_forget(communicator);
        communicator->creation = arena_alloc(sizeof *communicator->creation);
        *communicator->creation = coming.creation;
    }
}

void creation_forget(struct object *communicator)
{
    if (communicator->creation)
        arena_free(communicator->creation, sizeof *communicator->creation);
    communicator->creation = NULL;
}
