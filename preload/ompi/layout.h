/* Everything that the shim assumes about Open MPI's memory. It includes no internal header, so
 * that one build serves every version; offsets are learnt from objects with known contents. */
#pragma once

#include <stdbool.h>

#include "common/ledger_format.h"

typedef void object_hook(void *object);

struct opal_class {
    const char *name;
    struct opal_class *parent;
    object_hook *construct;
    object_hook *destruct;
    int initialized;
    int depth;
    object_hook **constructors;
    object_hook **destructors;
    size_t size;
};

static inline bool class_descends_from(const struct opal_class *class, const char *name)
{
    while (class && strcmp(class->name, name) != 0)
        class = class->parent;
    return class != NULL;
}

struct proc_name {
    uint32_t job;
    uint32_t rank;
};

struct group_view {
    int size;
    int my_rank;
    void **procs; /* NULL unless the group is dense */
    void *parent; /* of a sparse group */
};

/* A field of an object that may hold a reference to an object of the given class. */
struct field {
    void *value;
    enum object_class class;
};

enum {
    MAX_FIELDS = 10
};

struct world_position {
    struct proc_name name;
    int size; /* 0 when there is no MPI_COMM_WORLD */
};

/* Call these without the lock. Each returns NULL, or the reason why this MPI cannot be observed. */
const char *layout_learn_before_start(void);
const char *layout_learn_after_start(struct world_position *position);

int32_t *layout_count_address(const void *object);

static inline int32_t layout_count(const void *object)
{
    return __atomic_load_n(layout_count_address(object), __ATOMIC_RELAXED);
}

struct opal_class *layout_class_of(const void *object);

/* Makes a dead object look alive, with one reference, and of another class. */
void layout_revive(void *object, struct opal_class *class);

struct group_view layout_group(const void *group);
size_t layout_fields(enum object_class class, const void *object, struct field *fields);

/* A sentinel is a process name, with the low bit set, that a group stores instead of a pointer to a
 * proc. It holds no reference and must not be dereferenced. */
static inline bool layout_is_sentinel(const void *proc)
{
    return (uintptr_t)proc & 1;
}

/* Returns the name of a proc or of a sentinel, without resolving the sentinel. */
struct proc_name layout_proc_name(const void *proc);

/* Returns the name of the process at that rank of the group, without resolving a sentinel. */
struct proc_name layout_member_name(const void *group, int rank);

/* The state of a request, and the fields through which it can be made to fail. */
struct request_view {
    bool is_in_use;
    bool is_complete;
    int *error;
    int (**on_complete)(void *request);
    int (**free)(void **request);
};

struct request_view layout_request(void *request);

/* The communicator that the request is using, or NULL when it is idle. */
void *layout_request_communicator(const void *request);

const void *layout_null_communicator(void);

/* The communicator whose handler gets an error that concerns no object. Call it without the lock.
 */
const void *layout_default_error_communicator(void);

/* Whether a call has returned a null handle or its like, which is not to be freed. */
bool layout_is_predefined_result(const void *handle);
const void *layout_null_request(void);
/* Open MPI takes its locks at any level above MPI_THREAD_SINGLE. */
bool layout_threads_run(void);
bool layout_is_thread_multiple(void);
bool layout_is_fault_tolerant(void);

/* These point into the PML's table of functions. */
void **layout_add_procs_slot(void);
void **layout_add_comm_slot(void);
void **layout_message_slots(void);

/* The communicator's table of collectives, or NULL if it has none or that does not look right. */
void **layout_collectives(const void *communicator);
bool layout_has_agreements(void);

/* Whether the code address is in Open MPI's polling loop. */
bool layout_is_in_progress(const void *address);

uint32_t layout_context_id_limit(void);
bool layout_pml_is_ob1(void);

/* Makes MPI_Finalize skip its final barrier. A forked child cannot talk to the launcher. */
void layout_skip_final_fence(void);
