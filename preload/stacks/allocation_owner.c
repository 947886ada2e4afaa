#include "preload/stacks/allocation_owner.h"

#include "preload/base/state.h"
#include "preload/stacks/stacks.h"

enum {
    FIRST_LIBC_DEPTH = 8,
    MAX_LIBC_DEPTH = 64,
};

static bool acts_for_caller(const void *address)
{
    const struct module *module = module_of_code(address);

    return address_is_in_shim(address) ||
           (module && module->role == MODULE_SYSTEM && !module->is_loader);
}

bool allocation_is_for_mpi(const void *caller)
{
    /* Unwinding is slow, so it goes only as far as it has to. */
    for (unsigned depth = FIRST_LIBC_DEPTH; acts_for_caller(caller) && depth <= MAX_LIBC_DEPTH;
         depth *= 2) {
        unsigned found;
        void *const *addresses = stack_addresses(depth, &found);
        for (unsigned index = 0; index < found && acts_for_caller(caller); index++)
            caller = addresses[index];
    }
    const struct module *module = module_of_code(caller);
    return module && module->role == MODULE_MPI;
}
