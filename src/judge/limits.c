#include "src/judge/limits.h"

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
};

void limits_add(GPtrArray *limits, const Ledger *ledger)
{
    for (size_t index = 0; index < G_N_ELEMENTS(limits_by_flag); index++) {
        if (ledger->header.flags & limits_by_flag[index].flag)
            texts_add_once(limits, text_of(limits_by_flag[index].sentence));
    }
}
