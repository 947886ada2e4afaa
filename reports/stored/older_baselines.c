#include "reports/stored/older_baselines.h"

#include "inject/revision.h"
#include "inject/sites.h"
#include "reports/model/frames.h"
#include "reports/model/line_evidence.h"
#include "reports/model/titles.h"

bool older_baseline_lacks_places(const Report *baseline)
{
    return baseline->revision <= FIRST_REVISION;
}

bool older_baseline_lacks_points(const Report *baseline)
{
    return baseline->revision <= 2;
}

const char *first_release_note(const Report *report)
{
    return older_baseline_lacks_places(report)
               ? text_of("An older release found this, and gave only the place where it shows. "
                         "Run the campaign again for its cause.")
               : NULL;
}

static void add_blame(const Finding *finding)
{
    Blame *blame = entity_append_new(finding->blames, &blame_schema);

    blame->key = finding->id;
    blame->mistake = finding->kind >= KIND_LEAK ? MISTAKE_NOT_FREED : MISTAKE_UNKNOWN;
    blame->is_on_error_path = finding->path != NULL;
    entity_append_all(blame->stack, finding->stack);
    g_ptr_array_extend(blame->scenarios, finding->scenarios, NULL, NULL);
}

/* A defect of 0.2 quotes the lines around its place. */
static void take_excerpt(const Defect *defect, GHashTable *findings)
{
    enum {
        MOST_LINES = 1 << 20
    };
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    EACH (const SourceLine *, line, defect->excerpt) {
        while (line->line > lines->len && line->line < MOST_LINES)
            g_ptr_array_add(lines,
                            (char *)(line->line == lines->len + 1 && line->text ? line->text : ""));
    }
    EACH (const char *, id, defect->findings) {
        const Finding *finding = g_hash_table_lookup(findings, id);
        Frame *frame = finding ? (Frame *)blamed_frame(finding) : NULL;
        if (frame && frame->line == defect->place.line &&
            g_str_equal(base_name(frame->file), base_name(defect->place.file)))
            frame_take_evidence(frame, lines);
    }
}

void older_baseline_complete(Report *baseline)
{
    g_autoptr(GHashTable) findings = findings_by_id(baseline->findings);
    const GPtrArray *lists[] = {baseline->findings, baseline->suppressed};

    for (size_t list = 0; older_baseline_lacks_places(baseline) && list < G_N_ELEMENTS(lists);
         list++) {
        EACH (const Finding *, finding, lists[list]) {
            if (finding->owner == OWNER_APPLICATION && finding->blames->len == 0)
                add_blame(finding);
        }
    }
    EACH (const Defect *, defect, baseline->defects) {
        if (older_baseline_lacks_points(baseline))
            take_excerpt(defect, findings);
    }
}

const char *id_in_older_baseline(const Report *baseline, const Finding *finding)
{
    if (older_baseline_lacks_places(baseline))
        return finding->split_from || first_script_frame(finding->stack)
                   ? finding->former_id ?: finding->split_from
                   : NULL;
    if (!older_baseline_lacks_points(baseline))
        return NULL;
    return first_script_frame(finding->stack) ? finding->id : finding->split_from;
}

bool older_baseline_folded(const Report *baseline, const Finding *finding)
{
    if (!older_baseline_lacks_places(baseline))
        return false;
    const char *label = text_printf("along with it, %s", finding_title(finding));
    EACH (const Finding *, earlier, baseline->findings) {
        EACH (const LabelledStack *, other, earlier->other_stacks) {
            if (other->label == label)
                return true;
        }
    }
    return false;
}

bool older_baseline_overlooked(const Report *baseline, const GPtrArray *earlier,
                               const Finding *finding, const Scenario *scenario)
{
    if (!older_baseline_lacks_points(baseline))
        return false;
    /* The number in an allocation's id depended on the timing of messages, and a number in any id
     * on the size of the job. */
    EACH (const Scenario *, old, earlier) {
        if ((scenario->site == intern(site_specs[SITE_ALLOC].name) && scenario->rank_count > 1) ||
            (scenario->fault_free_run && old->rank_count != scenario->rank_count &&
             finding->owner == OWNER_MPI) ||
            g_str_has_prefix(old->note ?: "", "Expected wait"))
            return true;
    }
    /* Release 0.1 looked for lost blocks only in the call that failed. */
    return older_baseline_lacks_places(baseline) && finding->kind == KIND_HEAP_LEAK &&
           (!scenario->site || scenario->call != finding->call);
}
