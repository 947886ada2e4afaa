#include "src/engine/early_advice.h"

#include "reports/model/titles.h"
#include "reports/render/terminal.h"

enum {
    FIRST_SCENARIOS = 3
};

struct early_advice early_advice_new(guint scenario_count)
{
    return (struct early_advice){MIN(scenario_count, FIRST_SCENARIOS)};
}

static const char *cure_for(const Ending *ending)
{
    if (ending->handler_set_at)
        return text_printf("The error handler that ends the job was set at %s.",
                           ending->handler_set_at);
    if (ending->how == HOW_MPI_ERROR)
        return text_of(
            "Set MPI_ERRORS_RETURN with MPI_Comm_set_errhandler, and handle the errors.");
    return ending_sentence(ending);
}

void early_advice_note(struct early_advice *advice, const Scenario *scenario)
{
    if (!advice->awaited || scenario->outcome == OUTCOME_NOT_REACHED)
        return;
    advice->awaited = scenario->is_aborted && scenario->ending ? advice->awaited : 0;
    if (!advice->awaited || --advice->awaited > 0)
        return;
    g_autoptr(GString) text = g_string_new("\n");
    write_line(text, 0,
               text_printf("commfault: the first scenarios have all aborted, so no clean-up was "
                           "tested. %s",
                           cure_for(scenario->ending)));
    g_printerr("%s", text->str);
}
