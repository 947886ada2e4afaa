#include "reports/compare/causes.h"

#include "reports/model/frames.h"
#include "reports/model/line_evidence.h"

const char *symptom_of(const Finding *finding)
{
    return finding->former_fingerprint ?: finding->fingerprint ?: finding->id;
}

/* The call of a crash or a hang is that of the fault, and says nothing about its place. */
static const char *family_of(const Finding *finding)
{
    bool has_own_call = finding->owner == OWNER_MPI || !finding_is_fatal(finding);

    return text_printf("%d %d %s %s", finding->owner, finding->kind, finding->class ?: "",
                       has_own_call && finding->call ? finding->call : "");
}

static const char *key_of(const Finding *finding)
{
    const Frame *frame = recognised_frame(finding);

    if (finding->owner == OWNER_MPI || !frame)
        return text_printf("%s %s", family_of(finding), symptom_of(finding));
    return text_printf("%s %s %s %s", family_of(finding), frame->line ? frame->file : "",
                       frame_place(frame), frame->function ?: "");
}

static void cause_free(void *data)
{
    Cause *cause = data;

    g_ptr_array_unref(cause->findings);
    g_hash_table_unref(cause->counts);
    g_free(cause);
}

static void add_count(const Cause *cause, const Scenario *scenario, gint64 count)
{
    g_hash_table_insert(cause->counts, (void *)scenario,
                        GSIZE_TO_POINTER(cause_count_in(cause, scenario) + MAX(count, 1)));
}

/* A scenario does not list a finding that is suppressed or set aside. */
static void count_occurrences(const Report *report, GHashTable *by_finding)
{
    g_autoptr(GHashTable) scenarios = g_hash_table_new(NULL, NULL);
    const GPtrArray *unlisted[] = {report->suppressed, report->set_aside};

    EACH (Scenario *, scenario, report->scenarios) {
        g_hash_table_insert(scenarios, (char *)scenario->id, scenario);
        EACH (const char *, id, scenario->findings) {
            const Cause *cause = g_hash_table_lookup(by_finding, id);
            if (cause)
                add_count(cause, scenario,
                          index_id < scenario->most_per_rank->len
                              ? g_array_index(scenario->most_per_rank, gint64, index_id)
                              : G_MAXINT32);
        }
    }
    for (size_t list = 0; list < G_N_ELEMENTS(unlisted); list++) {
        EACH (const Finding *, finding, unlisted[list]) {
            const Cause *cause = g_hash_table_lookup(by_finding, finding->id);
            EACH (const char *, id, finding->scenarios) {
                if (cause && g_hash_table_contains(scenarios, id))
                    add_count(cause, g_hash_table_lookup(scenarios, id), G_MAXINT32);
            }
        }
    }
}

GPtrArray *causes_of(const Report *report, const GPtrArray *findings)
{
    GPtrArray *causes = g_ptr_array_new_with_free_func(cause_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_finding = g_hash_table_new(NULL, NULL);

    EACH (Finding *, finding, findings) {
        Cause *cause = g_hash_table_lookup(by_key, key_of(finding));
        if (!cause) {
            cause = g_new(Cause, 1);
            *cause = (Cause){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
            g_hash_table_insert(by_key, (char *)key_of(finding), cause);
            g_ptr_array_add(causes, cause);
        }
        g_ptr_array_add(cause->findings, finding);
        g_hash_table_insert(by_finding, (char *)finding->id, cause);
    }
    count_occurrences(report, by_finding);
    return causes;
}

struct candidate {
    Cause *earlier;
    Cause *current;
    int score;
    gint64 distance;
};

/* A symptom changes with the name of the exported function in which it shows. */
static int mpi_score(const Finding *earlier, const Finding *current)
{
    const Frame *before = first_exported_frame(earlier->stack);
    const Frame *now = first_exported_frame(current->stack);

    if (symptom_of(earlier) == symptom_of(current))
        return 2;
    return frames_have_same_text(before, now) && before->function != now->function &&
           context_agreement(before, now) >= FULL_AGREEMENT / 2;
}

/* Where nothing else tells two lines apart, an equal count does, and then the distance. */
static gint64 distance_between(const Finding *earlier, const Finding *current)
{
    const Frame *before = recognised_frame(earlier);
    const Frame *now = recognised_frame(current);
    gint64 apart = !before || !now ? 0
                   : before->line  ? before->line - now->line
                                   : before->offset - now->offset;

    return (gint64)(earlier->most_per_rank != current->most_per_rank) << 42 | ABS(apart);
}

static int best_first(const void *left, const void *right)
{
    const struct candidate *first = left;
    const struct candidate *second = right;

    if (first->score != second->score)
        return second->score - first->score;
    return (first->distance > second->distance) - (first->distance < second->distance);
}

static void match_family(const GPtrArray *earlier, const GPtrArray *current,
                         const struct todays_code *code)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    g_autoptr(GPtrArray) rivals = g_ptr_array_new();

    EACH (const Cause *, cause, current) {
        if (recognised_frame(cause_finding(cause)))
            g_ptr_array_add(rivals, (void *)recognised_frame(cause_finding(cause)));
    }
    EACH (Cause *, before, earlier) {
        EACH (Cause *, now, current) {
            const Finding *old = cause_finding(before);
            const Finding *new = cause_finding(now);
            int score = old->owner == OWNER_MPI || !recognised_frame(old)
                            ? mpi_score(old, new)
                            : same_place_score(recognised_frame(old), new, rivals, code);
            if (score > 0)
                g_array_append_val(candidates, ((struct candidate){before, now, score,
                                                                   distance_between(old, new)}));
        }
    }
    g_array_sort(candidates, best_first);
    for (guint index = 0; index < candidates->len; index++) {
        const struct candidate *pair = &g_array_index(candidates, struct candidate, index);
        if (!pair->earlier->match && !pair->current->match) {
            pair->earlier->match = pair->current;
            pair->current->match = pair->earlier;
        }
    }
}

static GHashTable *by_family(const GPtrArray *causes)
{
    GHashTable *families =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    EACH (Cause *, cause, causes) {
        char *family = (char *)family_of(cause_finding(cause));
        if (!g_hash_table_contains(families, family))
            g_hash_table_insert(families, family, g_ptr_array_new());
        if (!cause->match)
            g_ptr_array_add(g_hash_table_lookup(families, family), cause);
    }
    return families;
}

/* Most lines are where they were, with the same text and the same neighbours. Pairing those first
 * keeps the search for the others short. */
static const char *exact_key(const Cause *cause)
{
    const Finding *finding = cause_finding(cause);
    const Frame *frame = recognised_frame(finding);

    if (finding->owner == OWNER_MPI || !frame)
        return key_of(finding);
    return text_printf("%s %s %s %s %s", family_of(finding), frame_place(frame),
                       frame->function ?: "", frame->text ?: "", frame->context ?: "");
}

void causes_match(const GPtrArray *earlier, const GPtrArray *current,
                  const struct todays_code *code)
{
    g_autoptr(GHashTable) unmoved = g_hash_table_new(NULL, NULL);

    EACH (Cause *, cause, earlier)
        g_hash_table_insert(unmoved, (char *)exact_key(cause), cause);
    EACH (Cause *, cause, current) {
        cause->match = g_hash_table_lookup(unmoved, exact_key(cause));
        if (cause->match)
            cause->match->match = cause;
        g_hash_table_remove(unmoved, exact_key(cause));
    }
    g_autoptr(GHashTable) before = by_family(earlier);
    g_autoptr(GHashTable) now = by_family(current);
    GHashTableIter families;
    g_hash_table_iter_init(&families, now);
    for (void *family, *causes; g_hash_table_iter_next(&families, &family, &causes);) {
        if (g_hash_table_contains(before, family))
            match_family(g_hash_table_lookup(before, family), causes, code);
    }
}
