#include "src/engine/plan/fault_points.h"

#include "common/ompi_facts.h"
#include "inject/decide.h"
#include "inject/variables.h"
#include "reports/compare/own_code.h"
#include "reports/model/frames.h"
#include "src/engine/plan/call_choice.h"
#include "src/judge/evidence/collector.h"

#define LEAVES_OUT_QUERIES                                                                         \
    "Local queries such as MPI_Comm_size were left out, since they cannot fail on valid "          \
    "arguments. Name them with --calls to fail them."
#define LEAVES_OUT_FATAL                                                                           \
    "Only the first few calls whose errors go to MPI_ERRORS_ARE_FATAL were failed, since none "    \
    "of the program runs after them. Name them with --calls to fail them all."

/* One time that a rank reached a site. `creation` is a key that is equal on all ranks of one
 * collective step, and 0 for a local step. */
struct hit {
    enum site site;
    const char *call;
    const char *caller;
    gint64 rank;
    guint nth;
    guint step;
    guint64 serial;
    guint64 creation;
    guint64 stack; /* a hash of the stack that does not depend on load addresses */
    GPtrArray *frames;
    guint stack_hash; /* of an allocation */
    bool has_held_handle;
    bool is_fatal;
    bool is_elsewhere; /* than in the code or the test that is to be swept */
};

static void hit_clear(void *hit)
{
    g_ptr_array_unref(((struct hit *)hit)->frames);
}

static void point_free(void *point)
{
    g_ptr_array_unref(((Point *)point)->return_places);
    g_ptr_array_unref(((Point *)point)->stack);
    g_free(point);
}

static guint64 place_of(const Frame *frame)
{
    return (guint64)frame->offset + GPOINTER_TO_SIZE(frame->module);
}

/* A set of hits, at most one on each rank, that one scenario fails together. */
struct hit_group {
    GPtrArray *hits;
    GHashTable *ranks;
    guint pass;         /* of a loop, from 0 */
    guint pass_in_call; /* it begins again when the program repeats its MPI call */
    bool has_dropped_passes;
};

static void hit_group_free(void *data)
{
    struct hit_group *hit_group = data;

    g_ptr_array_unref(hit_group->hits);
    g_hash_table_unref(hit_group->ranks);
    g_free(hit_group);
}

static struct hit_group *hit_group_new(GPtrArray *list)
{
    struct hit_group *hit_group = g_new(struct hit_group, 1);

    *hit_group = (struct hit_group){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(list, hit_group);
    return hit_group;
}

static void hit_group_add(struct hit_group *hit_group, struct hit *hit)
{
    g_ptr_array_add(hit_group->hits, hit);
    g_hash_table_add(hit_group->ranks, GSIZE_TO_POINTER(hit->rank));
}

static int in_order_reached(const void *left, const void *right)
{
    const struct hit *first = left;
    const struct hit *second = right;

    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    if (first->serial != second->serial)
        return first->serial < second->serial ? -1 : 1;
    if (first->site != second->site)
        return first->site < second->site ? -1 : 1;
    return (first->nth > second->nth) - (first->nth < second->nth);
}

/* A Python script calls MPI through a binding, which is not the script's own code. */
static bool is_made_by(const struct own_code *own, const GPtrArray *stack)
{
    const Frame *caller = first_frame_outside_mpi(stack);
    const Frame *script = first_script_frame(stack);

    return (caller && own_code_names(caller, own)) || (script && own_code_names(script, own));
}

static void read_hits(const Campaign *campaign, const Ledger *ledger, GArray *hits)
{
    struct own_code own = {campaign->mode == MODE_SWEEP ? campaign->under_test : NULL,
                           campaign_source_root(campaign)};
    bool is_for_one_test = variable_value(VARIABLE_TEST) != NULL;

    EACH_EVENT (event, ledger, RECORD_HIT) {
        const GPtrArray *stack = ledger_stack(ledger, event->stack);
        const Frame *caller = first_program_frame(stack);
        struct hit hit = {event->kind,
                          ledger_text(ledger, event->call),
                          caller ? caller->function : NULL,
                          ledger->header.rank,
                          event->hit.nth,
                          event->hit.step,
                          event->serial,
                          event->hit.creation,
                          0};
        /* For a collective step, leave Open MPI's frames out of the hash. A nonblocking step runs
         * inside whichever function happens to drive progress, so those frames vary. */
        EACH (const Frame *, frame, stack) {
            if (frame->origin != ORIGIN_MPI || !hit.creation)
                hit.stack = mix_bits(hit.stack + place_of(frame));
        }
        if (!hit.call)
            continue;
        hit.stack_hash = hit.site == SITE_ALLOC ? event->hit.stack_hash : 0;
        hit.is_fatal = event->hit.is_fatal;
        hit.has_held_handle = own_code_is_on(ledger_stack(ledger, event->held_stack), &own);
        hit.is_elsewhere = (own.globs && !is_made_by(&own, stack)) ||
                           (is_for_one_test && !ledger_scope_at(ledger, event->serial));
        hit.frames = g_ptr_array_ref((GPtrArray *)stack);
        g_array_append_val(hits, hit);
    }
}

/* Groups the hits into instances. The hits of one collective step have the same `creation` on all
 * ranks, whatever path each rank took to it. A local hit is an instance by itself. */
static GPtrArray *match_across_ranks(GArray *hits)
{
    GPtrArray *hit_groups = g_ptr_array_new_with_free_func(hit_group_free);
    g_autoptr(GHashTable) by_creation = g_hash_table_new(NULL, NULL);

    for (guint index = 0; index < hits->len; index++) {
        struct hit *hit = &g_array_index(hits, struct hit, index);
        void *key = GSIZE_TO_POINTER(mix_bits(hit->creation) + hit->site);
        struct hit_group *hit_group = hit->creation ? g_hash_table_lookup(by_creation, key) : NULL;
        if (!hit_group || g_hash_table_contains(hit_group->ranks, GSIZE_TO_POINTER(hit->rank))) {
            hit_group = hit_group_new(hit_groups);
            g_hash_table_insert(by_creation, key, hit_group);
        }
        hit_group_add(hit_group, hit);
    }
    return hit_groups;
}

/* Returns a hash of the instance's site, step and distinct stacks. It is equal for every pass of a
 * loop, and for other ranks that run the same code on other communicators. */
static guint64 point_key_of(const struct hit_group *hit_group)
{
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    const struct hit *first = g_ptr_array_index(hit_group->hits, 0);
    guint64 point_key = mix_bits((guint64)first->step << 8 | first->site);

    EACH (const struct hit *, hit, hit_group->hits) {
        if (g_hash_table_add(stacks, GSIZE_TO_POINTER(hit->stack)))
            point_key += hit->stack;
    }
    return point_key;
}

static bool shares_ranks(const struct hit_group *one, const struct hit_group *other)
{
    EACH (const struct hit *, hit, other->hits) {
        if (g_hash_table_contains(one->ranks, GSIZE_TO_POINTER(hit->rank)))
            return true;
    }
    return false;
}

/* In each pass of a collective's loop a rank has another partner, so the error path differs. */
static bool keeps_later_passes(const Campaign *campaign, enum site site)
{
    return campaign->tries_repeats ||
           (campaign->mode == MODE_AUDIT && site_has(site, SHARED_BY_CALLS));
}

static void add_pass(GPtrArray *passes, struct hit_group *next, const struct hit *first)
{
    const struct hit_group *last = passes->len ? passes->pdata[passes->len - 1] : NULL;

    next->pass = passes->len;
    for (guint index = 0; last && index < last->hits->len; index++) {
        const struct hit *hit = last->hits->pdata[index];
        if (hit->rank == first->rank && hit->serial == first->serial)
            next->pass_in_call = last->pass_in_call + 1;
    }
    g_ptr_array_add(passes, next);
}

/* Merges instances that have the same key and no rank in common, so that they fail together. An
 * instance that shares a rank with an earlier one is a later pass of a loop. */
static GPtrArray *fold_repeats(const GPtrArray *hit_groups, const Campaign *campaign)
{
    GPtrArray *folded = g_ptr_array_new_with_free_func(hit_group_free);
    g_autoptr(GHashTable) passes_at =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) pass_counts = g_hash_table_new(NULL, NULL);

    EACH (const struct hit_group *, hit_group, hit_groups) {
        guint64 point_key = point_key_of(hit_group);
        const struct hit *first = g_ptr_array_index(hit_group->hits, 0);
        void *key_and_rank = GSIZE_TO_POINTER(mix_bits(point_key) + (guint64)first->rank);
        guint pass = GPOINTER_TO_UINT(g_hash_table_lookup(pass_counts, key_and_rank));
        GPtrArray *passes = g_hash_table_lookup(passes_at, GSIZE_TO_POINTER(point_key));
        if (!passes)
            g_hash_table_insert(passes_at, GSIZE_TO_POINTER(point_key), passes = g_ptr_array_new());
        while (pass < passes->len && shares_ranks(g_ptr_array_index(passes, pass), hit_group))
            pass++;
        g_hash_table_insert(pass_counts, key_and_rank, GUINT_TO_POINTER(pass));
        if (pass > 0 && !keeps_later_passes(campaign, first->site)) {
            ((struct hit_group *)passes->pdata[0])->has_dropped_passes = true;
            continue;
        }
        if (pass == passes->len)
            add_pass(passes, hit_group_new(folded), first);
        EACH (struct hit *, hit, hit_group->hits)
            hit_group_add(g_ptr_array_index(passes, pass), hit);
    }
    return folded;
}

static void *rule_key(const struct hit *hit)
{
    return GSIZE_TO_POINTER(mix_bits(
        mix_bits(mix_bits(GPOINTER_TO_SIZE(hit->call) + hit->site) + hit->stack_hash) + hit->nth));
}

/* Returns the rules that fail this instance. A rule selects the nth hit of a site in an MPI
 * function, and each rank counts its hits separately. The same step can thus have a different
 * function or number on different ranks, and each such combination needs its own rule. A rule lists
 * its ranks only if it would otherwise fire on other ranks too. */
static const char *rule_for(const struct hit_group *hit_group, GHashTable *ranks_reaching)
{
    g_autoptr(GString) rules = g_string_new(NULL);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);

    EACH (const struct hit *, hit, hit_group->hits) {
        if (!g_hash_table_add(written, rule_key(hit)))
            continue;
        g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(gint64));
        EACH (const struct hit *, other, hit_group->hits) {
            if (rule_key(other) == rule_key(hit))
                g_array_append_val(ranks, other->rank);
        }
        ranks_normalize(ranks);
        g_string_append_printf(rules, "%s%s:call=%s", rules->len ? ";" : "",
                               site_specs[hit->site].name, hit->call);
        if (hit->stack_hash)
            g_string_append_printf(rules, ",stack=%u", hit->stack_hash);
        if (hit->nth > 1)
            g_string_append_printf(rules, ",nth=%u", hit->nth);
        if (ranks->len < GPOINTER_TO_UINT(g_hash_table_lookup(ranks_reaching, rule_key(hit))))
            g_string_append_printf(rules, ",ranks=%s", rank_ranges(ranks, "+"));
    }
    return text_of(rules->str);
}

static const struct hit *chosen_hit(const struct hit_group *hit_group, const char *call_globs)
{
    EACH (const struct hit *, hit, hit_group->hits) {
        if (!hit->is_elsewhere && calls_include(call_globs, hit->call, NULL))
            return hit;
    }
    return NULL;
}

static bool is_unnamed_query(const struct hit *hit, const char *call_globs)
{
    const struct call_spec *spec = hit->site == SITE_MPI_CALL ? call_named(hit->call) : NULL;

    return spec && spec->traits & IS_QUERY && !calls_name(call_globs, hit->call);
}

struct search {
    const Campaign *campaign;
    const char *call_globs;
    GPtrArray *points;
    /* The rules of the points so far. A rule applies to every job of a launch, including spawned
     * ones, so a second job with the same rule adds no point. */
    GHashTable *known_rules;
};

static void drop_other_ranks(const struct hit_group *hit_group, const struct rule *failing_ranks)
{
    for (guint index = hit_group->hits->len; failing_ranks && index-- > 0;) {
        const struct hit *hit = g_ptr_array_index(hit_group->hits, index);
        if (!rule_covers_rank(failing_ranks, (uint32_t)hit->rank))
            g_ptr_array_remove_index(hit_group->hits, index);
    }
}

/* Leaves the hits that one scenario can fail together. */
static void drop_unfailable_hits(const struct hit_group *hit_group, bool ranks_were_chosen,
                                 gint64 last_rank)
{
    for (guint index = hit_group->hits->len; index-- > 0;) {
        const struct hit *hit = g_ptr_array_index(hit_group->hits, index);
        /* A second rule might never fire, and a kill must leave survivors. */
        bool may_be_cut_off = site_has(hit->site, DEPENDS_ON_PEER) && !hit->creation &&
                              rule_key(hit) != rule_key(g_ptr_array_index(hit_group->hits, 0));
        bool survives = hit->site == SITE_KILL && !ranks_were_chosen &&
                        (hit->rank != last_rank || last_rank == 0);
        if (may_be_cut_off || survives)
            g_ptr_array_remove_index(hit_group->hits, index);
    }
}

/* The way through the MPI function itself is a place of its own if another function has the same
 * body. That body's points are then failed for only one of them. */
static void add_return_path(GPtrArray *places, const struct hit *hit, guint pass)
{
    guint64 path = mix_bits(mix_bits((guint64)hit->step << 8 | hit->site) + pass);
    const Frame *outermost = NULL;
    guint depth = 0;

    EACH (const Frame *, frame, hit->frames) {
        if (frame->origin != ORIGIN_MPI)
            continue;
        path = outermost ? mix_bits(path + place_of(outermost)) : path;
        outermost = frame;
        depth++;
    }
    guint64 last = outermost ? place_of(outermost) : 0;
    if (depth > 1 && ompi_shares_its_body(hit->call))
        g_ptr_array_add(places, GSIZE_TO_POINTER(mix_bits(mix_bits(last) + hit->site)));
    else
        path = mix_bits(path + last);
    g_ptr_array_add(places, GSIZE_TO_POINTER(path));
}

static GPtrArray *return_places_of(const struct hit_group *hit_group)
{
    GPtrArray *places = g_ptr_array_new();

    EACH (const struct hit *, hit, hit_group->hits) {
        if (hit->site != SITE_ALLOC)
            add_return_path(places, hit, hit_group->pass_in_call);
        EACH (const Frame *, frame, hit->frames) {
            if (hit->site == SITE_ALLOC && frame->origin == ORIGIN_MPI)
                g_ptr_array_add(places, GSIZE_TO_POINTER(mix_bits(place_of(frame))));
        }
    }
    return places;
}

static guint next_number(GHashTable *counts, guint64 key)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(key))) + 1;

    g_hash_table_insert(counts, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(number));
    return number;
}

/* How many allocations come before one depends on the timing of messages. How many come from its
 * own stack does not. */
static void number_by_stack(GArray *hits)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);

    for (guint index = 0; index < hits->len; index++) {
        struct hit *hit = &g_array_index(hits, struct hit, index);
        guint64 key =
            mix_bits(mix_bits(GPOINTER_TO_SIZE(hit->call) + hit->stack_hash) + (guint64)hit->rank);
        if (!hit->stack_hash)
            continue;
        hit->nth = next_number(counts, key);
        hit->step = next_number(counts, mix_bits(key + hit->serial));
    }
}

static void add_point(const struct search *search, const struct hit_group *hit_group,
                      const struct hit *hit, const char *rule, const char *limit)
{
    bool is_fatal = true;

    EACH (const struct hit *, each, hit_group->hits)
        is_fatal &= each->is_fatal;
    Point point = {hit->site,
                   hit->call,
                   hit->caller,
                   rule,
                   g_ptr_array_ref(hit->frames),
                   return_places_of(hit_group),
                   hit_group->pass > 0,
                   limit,
                   is_fatal,
                   hit->has_held_handle,
                   hit->creation ? hit_group->hits->len : 0};

    g_ptr_array_add(search->points, g_memdup(&point, sizeof point));
}

static void add_points_of_job(const struct search *search, GArray *hits)
{
    g_autoptr(GHashTable) ranks_reaching = g_hash_table_new(NULL, NULL);

    g_array_sort(hits, in_order_reached);
    number_by_stack(hits);
    for (guint index = 0; index < hits->len; index++)
        next_number(ranks_reaching,
                    GPOINTER_TO_SIZE(rule_key(&g_array_index(hits, struct hit, index))));
    g_autoptr(GPtrArray) hit_groups = match_across_ranks(hits);
    g_autoptr(GPtrArray) folded = fold_repeats(hit_groups, search->campaign);
    EACH (const struct hit_group *, hit_group, folded) {
        drop_other_ranks(hit_group, search->campaign->failing_ranks);
        drop_unfailable_hits(hit_group, search->campaign->failing_ranks != NULL,
                             g_array_index(hits, struct hit, hits->len - 1).rank);
        const struct hit *hit = chosen_hit(hit_group, search->call_globs);
        bool is_query = hit && is_unnamed_query(hit, search->call_globs);
        const char *rule = hit && !is_query ? rule_for(hit_group, ranks_reaching) : NULL;
        if (rule && g_hash_table_add(search->known_rules, (char *)rule))
            add_point(search, hit_group, hit, rule, NULL);
        if (hit_group->hits->len > 0 && (!rule || hit_group->has_dropped_passes))
            add_point(search, hit_group, hit ?: hit_group->hits->pdata[0], NULL,
                      is_query ? text_of(LEAVES_OUT_QUERIES) : NULL);
    }
    g_array_set_size(hits, 0);
}

/* A job that handles no error at all keeps its points, and the user is told of that early. */
static void leave_out_fatal_points(const struct search *search)
{
    enum {
        KEPT_POINTS = 3
    };
    bool has_other_points = false;
    guint kept = 0;

    EACH (const Point *, point, search->points)
        has_other_points |= point->rule && point->site == SITE_MPI_CALL && !point->is_fatal;
    EACH (Point *, point, search->points) {
        if (!has_other_points || !point->rule || !point->is_fatal ||
            search->campaign->tries_repeats || calls_name(search->call_globs, point->call) ||
            kept++ < KEPT_POINTS)
            continue;
        point->rule = NULL;
        point->limit = text_of(LEAVES_OUT_FATAL);
    }
}

GPtrArray *find_points(const Campaign *campaign, const char *folder, const char *call_globs,
                       GError **error)
{
    g_autoptr(GPtrArray) paths = ledger_paths_in(folder);
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func(point_free);
    g_autoptr(GHashTable) known_rules = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) hits = g_array_new(false, false, sizeof(struct hit));
    struct search search = {campaign, call_globs, points, known_rules};
    guint64 job = 0;

    g_array_set_clear_func(hits, hit_clear);
    EACH (const char *, path, paths) {
        g_autoptr(Ledger) ledger = ledger_load(path, error);
        if (!ledger)
            return NULL;
        if (ledger->header.flags & LEDGER_CUT_SHORT) {
            give_up(error,
                    "rank %d reached sites more than a million times; sweep a shorter run, or "
                    "fewer --sites",
                    ledger->header.rank);
            return NULL;
        }
        if (ledger->header.job != job)
            add_points_of_job(&search, hits);
        job = ledger->header.job;
        read_hits(campaign, ledger, hits);
    }
    add_points_of_job(&search, hits);
    leave_out_fatal_points(&search);
    return g_steal_pointer(&points);
}
