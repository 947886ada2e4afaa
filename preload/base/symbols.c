#include "preload/base/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>

#include "preload/base/state.h"

struct library_search {
    unsigned to_skip;
    char path[PATH_MAX];
};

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
        if (symbol && !address_is_in_shim(symbol))
            return symbol; /* the library stays open, because callers keep the address */
        dlclose(library);
    }
}

static void *find(void *scope, const char *name)
{
    int error = errno;

    this_thread.is_finding_symbols = true;
    void *symbol = dlsym(scope, name);
    if (!symbol) {
        symbol = search_local_libraries(name);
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
    return find(RTLD_NEXT, name);
}

void *symbol_variable(const char *name)
{
    return find(RTLD_DEFAULT, name);
}
