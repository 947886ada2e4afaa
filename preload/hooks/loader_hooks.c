/* Tells the stack cache when a library is unloaded. */
#include <dlfcn.h>

#include "preload/base/symbols.h"
#include "preload/stacks/stacks.h"

EXPORT int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);

    stacks_note_unload();
    return result;
}
