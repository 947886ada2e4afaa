#include "src/judge/evidence/releases.h"

#include "common/ompi_facts.h"
#include "reports/model/frames.h"
#include "reports/model/identity.h"

/* The outermost of the functions that were only freeing what they were given. */
static const char *releasing_function(const GPtrArray *death)
{
    const char *function = text_of(OMPI_RELEASE_MACRO);

    /* Without lines, a release that the compiler has inlined looks like the macro. */
    if (death->len == 0 || !frame_at(death, 0)->line)
        return NULL;
    for (guint index = 0;
         index < death->len && ompi_frees_for_caller(frame_function(frame_at(death, index)));
         index++)
        function = frame_function(frame_at(death, index));
    return function;
}

void releases_add(GPtrArray *releases, const Ledger *ledger)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);

    EACH (const Release *, release, releases)
        g_hash_table_add(known, (char *)release->birth);
    EACH_EVENT (event, ledger, RECORD_RELEASE) {
        enum owner owner = event->release.stack ? OWNER_MPI : OWNER_APPLICATION;
        const char *birth =
            birth_key(class_name(event->kind), owner, ledger_stack(ledger, event->stack));
        const char *function = owner == OWNER_MPI
                                   ? releasing_function(ledger_stack(ledger, event->release.stack))
                                   : ledger_text(ledger, event->call);
        if (function && g_hash_table_add(known, (char *)birth))
            *(Release *)entity_append_new(releases, &release_schema) = (Release){birth, function};
    }
}
