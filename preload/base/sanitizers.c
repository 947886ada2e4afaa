#include "preload/base/sanitizers.h"

#include <stddef.h>

#include "inject/variables.h"
#include "preload/base/state.h"

#define IF_LOADED __attribute__((weak, visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' runtimes have these names */
IF_LOADED size_t __sanitizer_get_allocated_size(const void *block);
IF_LOADED void AnnotateIgnoreWritesBegin(const char *file, int line);
IF_LOADED void AnnotateIgnoreWritesEnd(const char *file, int line);

/* For a job that is preloaded by hand, or whose test driver replaces ASAN_OPTIONS. */
EXPORT const char *__asan_default_options(void)
{
    return ASAN_OPTION_FOR_SHIM;
}
/* NOLINTEND(bugprone-reserved-identifier) */

bool sanitizer_owns_heap(void)
{
    return __sanitizer_get_allocated_size != NULL;
}

void sanitizer_ignore_accesses(bool ignores)
{
    if (AnnotateIgnoreWritesBegin)
        (ignores ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
}
