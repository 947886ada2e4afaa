#include "src/judge/limits.h"

#include "common/ompi_facts.h"
#include "inject/sites.h"

static const struct {
    enum ledger_flag flag;
    const char *sentence;
} limits_by_flag[] = {
    {LEDGER_TOO_MANY_OBJECTS, "A rank had more than 4,096 objects, so not every count was checked "
                              "after every call. A wrong count may be blamed on a later call."},
    {LEDGER_CALLS_OVERLAPPED, "Counts were not checked while several threads were inside MPI. A "
                              "wrong count may be blamed on a later call."},
    {LEDGER_NO_QUARANTINE,
     "The program has its own free, or a sanitizer's. So uses of destroyed objects, and objects of "
     "classes such as datatypes and infos that Open MPI loses, were not looked for."},
    {LEDGER_UNKNOWN_PYTHON, "The frames of this version of Python cannot be read, so stacks show "
                            "the interpreter's instead."},
    {LEDGER_TOO_MANY_MISUSES,
     "A rank had more than 1,024 uses after free, and the later ones were not recorded."},
    {LEDGER_TOO_MANY_DEATHS, "More than 4,096 objects died after a fault, so the cause of a later "
                             "finding may be less exact."},
    {LEDGER_CALLS_TOO_DEEP,
     "MPI calls were nested more than 16 deep, and the deeper ones were not followed."},
    {LEDGER_UNOWNED_OPERATIONS, "Several creations were under way on one communicator, and their "
                                "collectives and messages were not failed."},
    {LEDGER_UNHOOKED_COLLECTIVES,
     "Some of Open MPI's collectives could not be hooked, and were not failed."},
    {LEDGER_SEARCH_CUT_SHORT, "A rank's memory could not be searched in full, so lost objects of "
                              "classes such as datatypes and infos were not looked for."},
    {LEDGER_BOUND_CALLS,
     "This Open MPI binds its own calls, and commfault has redirected them. Where the compiler has "
     "inlined a step into one of its callers, that copy was not failed."},
};

const char *unknown_release_warning(const char *version)
{
    char *rest;
    guint64 major = g_ascii_strtoull(version, &rest, 10);
    guint64 minor = *rest == '.' ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;

    if (major < OMPI_NEWEST_MAJOR || (major == OMPI_NEWEST_MAJOR && minor <= OMPI_NEWEST_MINOR))
        return NULL;
    return text_printf(
        "Warning: Open MPI %s is newer than any that commfault knows, which is %d.%d. If the "
        "hooked functions take other arguments there, results may be wrong.",
        version, OMPI_NEWEST_MAJOR, OMPI_NEWEST_MINOR);
}

void limits_add(GPtrArray *limits, const Ledger *ledger)
{
    const char *version = ledger_text(ledger, ledger->header.version);

    if (version && g_str_has_prefix(version, OMPI_VERSION_PREFIX))
        texts_add_once(limits, unknown_release_warning(version + strlen(OMPI_VERSION_PREFIX)));
    for (enum site site = 0; site < SITE_COUNT; site++) {
        if (ledger->header.inlined_sites & 1U << site)
            texts_add_once(limits, text_printf("The site %s was inlined away in this build of Open "
                                               "MPI, wholly or in one of its forms.",
                                               site_specs[site].name));
    }
    for (size_t index = 0; index < G_N_ELEMENTS(limits_by_flag); index++) {
        if (ledger->header.flags & limits_by_flag[index].flag)
            texts_add_once(limits, text_of(limits_by_flag[index].sentence));
    }
}
