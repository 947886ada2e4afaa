#include "preload/loader/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>

#include "preload/base/state.h"
#include "preload/loader/interposition.h"

struct library_search {
    unsigned to_skip;
    char path[PATH_MAX];
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker defines these */
extern struct next_symbol __start_next_symbols[] __attribute__((weak, visibility("hidden")));
extern struct next_symbol __stop_next_symbols[] __attribute__((weak, visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

/* The library through which MPI was found, if it is out of RTLD_NEXT's sight. */
static void *local_mpi_library;

static int copy_path(struct dl_phdr_info *info, size_t size, void *context)
{
    struct library_search *search = context;

    (void)size;
    if (search->to_skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", info->dlpi_name);
    return 1;
}

/* Python and other hosts of plug-ins load libmpi with RTLD_LOCAL, out of RTLD_NEXT's sight. */
static void *search_local_libraries(const char *name)
{
    for (unsigned index = 1;; index++) {
        struct library_search search = {.to_skip = index};
        if (!dl_iterate_phdr(copy_path, &search))
            return NULL;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        void *symbol = dlsym(library, name);
        if (symbol) {
            if (!local_mpi_library)
                local_mpi_library = library;
            return symbol; /* the library stays open, because callers keep the address */
        }
        dlclose(library);
    }
}

static void *find(void *scope, const char *name, bool searches_everywhere)
{
    int error = errno;

    this_thread.is_finding_symbols = true;
    void *symbol = dlsym(scope, name);
    if (!symbol) {
        if (searches_everywhere)
            symbol = search_local_libraries(name);
        else if (local_mpi_library)
            symbol = dlsym(local_mpi_library, name);
        /* Clears the error, so that the program's own dlerror does not report our failed
         * lookups. */
        dlerror();
    }
    this_thread.is_finding_symbols = false;
    errno = error;
    return symbol;
}

void *symbol_next(const char *name)
{
    return without_hook(find(RTLD_NEXT, name, true));
}

void *symbol_next_in_mpi(const char *name)
{
    return without_hook(find(RTLD_NEXT, name, false));
}

void symbols_find_all_next(void)
{
    for (struct next_symbol *next = __start_next_symbols; next < __stop_next_symbols; next++)
        __atomic_store_n(&next->address, symbol_next_in_mpi(next->name), __ATOMIC_RELAXED);
}

void *symbol_variable(const char *name)
{
    return find(RTLD_DEFAULT, name, true);
}
