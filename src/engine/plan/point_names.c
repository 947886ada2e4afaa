#include "src/engine/plan/point_names.h"

#include "common/ompi_facts.h"
#include "reports/model/diff.h"
#include "reports/model/frames.h"

const char *site_label(const Campaign *campaign, enum site site)
{
    const struct rule *ranks = campaign->failing_ranks;
    g_autoptr(GString) label = g_string_new(site_specs[site].name);

    for (guint index = 0; ranks && index < ranks->range_count; index++)
        g_string_append_printf(label, ":%u-%u", ranks->ranges[index].first,
                               ranks->ranges[index].last);
    return text_of(label->str);
}

/* Only exported functions have their names in every build. Above the polling loop there is
 * whichever call happened to run it. */
const char *point_identity(const Campaign *campaign, enum site site, const char *call,
                           const GPtrArray *stack)
{
    g_autoptr(GString) calls = g_string_new(text_printf("%s %s", site_label(campaign, site), call));
    g_autoptr(GString) callers = g_string_new(NULL);
    const Frame *caller = first_script_frame(stack) ?: first_frame_outside_mpi(stack);
    GString *part = calls;

    EACH (const Frame *, frame, stack) {
        bool is_named =
            frame->origin == ORIGIN_MPI ? frame->is_exported : frame->origin != ORIGIN_SYSTEM;
        if (frame_is_in_workload(frame) || g_strcmp0(frame->function, OMPI_PROGRESS_FUNCTION) == 0)
            break;
        if (is_named && frame->function && !frame->is_runtime)
            g_string_append_printf(part, " %s", frame_function(frame));
        part = frame == caller ? callers : part;
    }
    return text_printf("%s@%.6s%s%.4s", site_specs[site].name, short_hash(calls->str),
                       callers->len ? "." : "", callers->len ? short_hash(callers->str) : "");
}

bool point_depends_on_timing(enum site site, const GPtrArray *stack)
{
    if (site != SITE_ALLOC || is_own_allocation(stack))
        return false;
    EACH (const Frame *, frame, stack) {
        if (frame->origin == ORIGIN_MPI && ompi_allocates_by_timing(frame_function(frame)))
            return true;
    }
    return false;
}

bool is_own_allocation(const GPtrArray *stack)
{
    /* The C library's asprintf leaves its result undefined, so chance would decide what follows. */
    bool is_undefined = false;

    EACH (const Frame *, frame, stack) {
        const char *function = frame_function(frame);
        if (frame->origin != ORIGIN_MPI)
            is_undefined |= function && strstr(function, "asprintf");
        else if (ompi_allocates_for_caller(function))
            is_undefined = false;
        else
            return !is_undefined && ompi_is_life_cycle_code(function);
    }
    return false;
}

enum nearness nearness_to_change(const GPtrArray *stack, const GPtrArray *changed_lines)
{
    enum {
        MOST_HELPERS = 2
    };
    enum nearness nearness = FAR_FROM_CHANGE;
    int helpers = 0;

    EACH (const Frame *, frame, stack) {
        if (frame->origin != ORIGIN_MPI || !frame->file || helpers > MOST_HELPERS)
            continue;
        helpers += !ompi_is_object_system(frame->function);
        EACH (const ChangedLine *, line, changed_lines) {
            if (line->function == frame_function(frame) &&
                path_ends_with(editable_file(frame->file), line->file))
                nearness = MAX(nearness, line->line == frame->line && !line->stands_for_deletion
                                             ? ON_CHANGED_LINE
                                             : IN_CHANGED_FUNCTION);
        }
    }
    return nearness;
}
