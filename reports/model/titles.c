#include "reports/model/titles.h"

static const char *predicate(const Finding *finding)
{
    const char *class = finding->class ? finding->class : "heap block";
    bool is_own = finding->owner == OWNER_APPLICATION;

    switch (finding->kind) {
    case KIND_LEAK:
        return text_printf(is_own ? "%s never freed by the program, from" : "%s lost in", class);
    case KIND_REF_LEAK:
        return text_printf(is_own ? "%s handle never freed by the program, from"
                                  : "%s retained once too often in",
                           class);
    case KIND_OVER_RELEASE:
        return text_printf("%s released once too often in", class);
    case KIND_USE_AFTER_FREE:
        return text_printf("%s used after its release in", class);
    case KIND_SWALLOWED_ERROR:
        return "failure reported as success by";
    case KIND_WRONG_RESULT:
        return "wrong answer from";
    case KIND_HEAP_LEAK:
        return "heap block lost in";
    case KIND_MEMORY_ERROR:
        return "invalid access in";
    case KIND_CRASH:
        return "signal in or after";
    default:
        return "no progress in or after";
    }
}

const char *finding_title(const Finding *finding)
{
    return text_printf("%s: %s %s", kind_names[finding->kind], predicate(finding),
                       finding->call ? finding->call : "a call that is not wrapped");
}
