/* Runs the shim's lower layers without its hooks, on objects of the real Open MPI. The tests say by
 * hand what the hooks would have seen. */
#pragma once

#include <glib/gstdio.h>
#include <mpi.h>

#include "preload/model/active_calls.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/unwinder.h"
#include "tests/unit/unit.h"

static inline int start_shim(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp("commfault-unit-XXXXXX", NULL);
    struct world_position position;

    if (!ledger_open(folder) || unwinder_load() || layout_learn_before_start())
        return -1;
    MPI_Init(NULL, NULL);
    shim.is_on = true;
    shim.phase = PHASE_RUNNING;
    return layout_learn_after_start(&position) ? -1 : 0;
}

static inline int stop_shim(void **state G_GNUC_UNUSED)
{
    g_autoptr(GDir) listing = g_dir_open(ledger_folder(), 0, NULL);
    g_autofree char *path = g_build_filename(ledger_folder(), g_dir_read_name(listing), NULL);

    return g_unlink(path) || g_rmdir(ledger_folder()) || MPI_Finalize();
}

/* Records a birth. Whatever references the object has by now count as the library's. */
static inline struct object *track(enum object_class class, void *address)
{
    struct object *object = object_reserve(class);

    object_list(object, address);
    ledger_publish(object->slot, RECORD_OBJECT);
    object->holder_counts[HOLDER_LIBRARY] = layout_count(address);
    return object;
}

/* A group of this process alone. */
static inline MPI_Group new_group(void)
{
    MPI_Group world;
    MPI_Group group;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){0}, &group);
    MPI_Group_free(&world);
    return group;
}

static inline unsigned count_records(enum record_type type)
{
    unsigned count = 0;

    for (uint32_t slot = LEDGER_FIRST_SLOT; slot < ledger.header->slots; slot++)
        count += ledger_record(slot)->type == type;
    return count;
}
