#include "reports/compare/occurrences.h"

#include "common/ledger_format.h"
#include "inject/revision.h"
#include "inject/sites.h"
#include "reports/model/frames.h"
#include "reports/model/line_evidence.h"
#include "reports/stored/older_baselines.h"

const char *lasting_place(const Blame *blame)
{
    return text_printf("%.*s", (int)strcspn(blame->key ?: "", "\t"), blame->key ?: "");
}

/* Whether the job ended before the finding could have shown. */
static bool ends_too_soon(const Scenario *scenario, const Finding *finding)
{
    bool was_stopped = scenario->ending && scenario->ending->how == HOW_HANG;

    if (finding_is_fatal(finding))
        return scenario->is_cut_short;
    return scenario->is_cut_short || was_stopped ||
           (scenario->is_aborted && finding->owner == OWNER_APPLICATION &&
            finding->kind >= KIND_LEAK);
}

/* Whether the job was stopped only because the fault had taken some ranks out of an operation. */
static bool is_expected_wait(const Scenario *scenario)
{
    return scenario->ending && scenario->ending->how == HOW_HANG && !scenario->is_cut_short;
}

/* What the scenarios of one point show of one cause. */
struct tally {
    gint64 most; /* on one rank */
    guint with_cause;
    guint ended_too_soon;
    guint expected_waits;
};

static struct tally tally_of(const PointGroup *group, const Cause *cause, const Finding *finding)
{
    struct tally tally = {0};

    EACH (const Scenario *, scenario, group->scenarios) {
        gint64 count = cause_count_in(cause, scenario);
        tally.most = scenario->part_of ? tally.most + count : MAX(tally.most, count);
        tally.with_cause += count > 0;
        tally.ended_too_soon += ends_too_soon(scenario, finding);
        tally.expected_waits += is_expected_wait(scenario);
    }
    return tally;
}

static const Blame *blame_in(const Finding *finding, const Scenario *scenario)
{
    EACH (const Blame *, blame, finding->blames) {
        if (g_ptr_array_find(blame->scenarios, scenario->id, NULL))
            return blame;
    }
    return finding_blame(finding);
}

/* Whether the baseline has blamed this line of Open MPI's already, or its function if the lines
 * cannot be compared. */
static bool is_known_line(const struct comparison *comparison, const Blame *blame)
{
    const GPtrArray *known = g_hash_table_lookup(comparison->known_defects, lasting_place(blame));
    const Frame *frame = frame_at(blame->stack, 0);

    for (guint index = 0; known && index < known->len; index++) {
        const Frame *earlier = frame_at(((const Blame *)known->pdata[index])->stack, 0);
        if (!frame || !earlier || !frame->text || !earlier->text ||
            frames_have_same_text(earlier, frame))
            return true;
    }
    return false;
}

static bool is_known_defect(const struct comparison *comparison, const Cause *cause,
                            const Finding *finding, const Scenario *scenario)
{
    const Blame *blame = blame_in(finding, scenario);

    return cause->match || (finding->owner == OWNER_MPI && blame &&
                            g_hash_table_contains(comparison->known_defects, lasting_place(blame)));
}

/* A new point is no worse if it only leads to a known defect by another way, or if it is an old
 * point on whose way a function has been renamed. */
static bool is_known_at_added_point(const struct comparison *comparison, const Cause *cause,
                                    const Finding *finding, const Scenario *scenario)
{
    const Blame *blame = blame_in(finding, scenario);
    g_autoptr(GList) earlier = cause->match ? g_hash_table_get_keys(cause->match->counts) : NULL;

    if (finding->owner == OWNER_MPI && blame && is_known_line(comparison, blame))
        return true;
    for (const GList *each = earlier; each; each = each->next) {
        const Scenario *old = each->data;
        if (points_share_lines(old, scenario) ||
            (!old->fault_free_run &&
             cause_count_in(cause, scenario) <= cause_count_in(cause->match, old)) ||
            (old->site == scenario->site && (!old->call || old->call == scenario->call) &&
             counterpart_of(old, comparison->before, comparison->now).standing == POINT_IS_ABSENT))
            return true;
    }
    return false;
}

static bool is_between_peers(const Scenario *scenario)
{
    enum site site = site_from_name(scenario->site ?: "");

    return site != SITE_COUNT && site_has(site, DEPENDS_ON_PEER);
}

/* At the other sites, the timing of messages may decide which of a point's scenarios shows what. A
 * constructor that gives up after its own allocation has left no message in flight. */
static bool is_repeatable(const Scenario *scenario)
{
    if (scenario->is_own_allocation)
        return !scenario->is_cut_short && !scenario->is_error_dropped;
    return !is_between_peers(scenario) && site_from_name(scenario->site ?: "") != SITE_ALLOC;
}

static bool has_grown(const Finding *finding, const Scenario *scenario,
                      const struct counterpart *earlier, struct tally before, struct tally now,
                      const PointGroup *own)
{
    bool scales_with_ranks = finding->owner == OWNER_MPI || finding->kind == KIND_HEAP_LEAK;

    if (earlier->has_other_size && scales_with_ranks)
        return false;
    if (now.most > before.most && (is_repeatable(scenario) || finding->owner == OWNER_APPLICATION))
        return true;
    return now.with_cause > before.with_cause && before.with_cause > 0 && is_repeatable(scenario) &&
           !earlier->has_other_size && now.ended_too_soon >= before.ended_too_soon &&
           (!earlier->group->skipped || own->scenarios->len <= earlier->group->scenarios->len);
}

/* Once a fault has left something wrong, a race may decide whether a known crash or hang follows.
 * A failed allocation may also leave an operation in flight, if the call drops the error or a rank
 * dies. Then a race decides whether that operation ends, and the luckier run shows nothing. */
static bool may_be_chance(const Finding *finding, const Scenario *scenario,
                          const PointGroup *earlier)
{
    if (finding->owner != OWNER_MPI || is_repeatable(scenario))
        return false;
    if (!is_between_peers(scenario) && scenario->rank_count > 1 &&
        (scenario->is_cut_short || scenario->is_error_dropped))
        return true;
    EACH (const Scenario *, old, earlier->scenarios) {
        if (old->findings->len > 0)
            return finding_is_fatal(finding);
    }
    return false;
}

/* Whether the baseline's scenarios may have ended before the finding could show. An expected wait
 * that both have hides nothing that Open MPI loses in the failed call. But in a stopped rank, a
 * stale pointer may have hidden a known loss from the search. */
static bool was_hidden(const Cause *cause, const Finding *finding, const Scenario *scenario,
                       struct tally before, struct tally now)
{
    enum object_class class = class_from_name(finding->class ?: "");
    bool needs_search =
        finding->kind == KIND_HEAP_LEAK ||
        (finding->kind == KIND_LEAK && !class_is_counted(class) && class != CLASS_REQUEST);
    bool waits_alike = finding->owner == OWNER_MPI && !(needs_search && cause->match) &&
                       is_expected_wait(scenario) &&
                       before.expected_waits == before.ended_too_soon &&
                       now.expected_waits >= before.expected_waits;

    return before.ended_too_soon > 0 && !waits_alike &&
           now.ended_too_soon < before.ended_too_soon + ends_too_soon(scenario, finding);
}

static enum change change_at_known_point(const struct comparison *comparison, const Cause *cause,
                                         const Finding *finding, const Scenario *scenario,
                                         const struct counterpart *earlier)
{
    const PointGroup *own = counterpart_of(scenario, comparison->now, comparison->now).group;
    struct tally before = tally_of(earlier->group, cause->match, finding);
    struct tally now = tally_of(own, cause, finding);
    bool is_known = is_known_defect(comparison, cause, finding, scenario);
    /* A scenario with a fault does not list what its run without a fault has. */
    gint64 without_fault = cause_count_in(cause->match, earlier->fault_free_run);

    /* An audit lists what a case's set-up loses only if the case for that call is not run. */
    if (cause->match && finding->owner == OWNER_MPI && scenario->call &&
        finding->call != scenario->call && !scenario->site)
        return CHANGE_UNCHANGED;
    if (without_fault > 0)
        before = (struct tally){MAX(before.most, without_fault), 0, before.ended_too_soon,
                                before.expected_waits};
    if (before.most > 0)
        return has_grown(finding, scenario, earlier, before, now, own) ? CHANGE_GROWN
                                                                       : CHANGE_UNCHANGED;
    /* With another number of ranks, messages have other partners, and fail on other ranks. */
    if (earlier->has_other_size && finding->owner == OWNER_MPI &&
        (before.ended_too_soon > 0 || is_between_peers(scenario)))
        return is_known ? CHANGE_UNCHANGED : CHANGE_NOT_COMPARED;
    if (was_hidden(cause, finding, scenario, before, now))
        return is_known ? CHANGE_UNCHANGED : CHANGE_UNCOVERED;
    if (older_baseline_folded(comparison->baseline, finding) ||
        (is_known && may_be_chance(finding, scenario, earlier->group)))
        return CHANGE_UNCHANGED;
    if (scenario->depends_on_timing ||
        older_baseline_overlooked(comparison->baseline, earlier->group->scenarios, finding,
                                  scenario) ||
        (earlier->group->skipped && !scenario->is_on_changed_line &&
         (earlier->has_other_size || own->scenarios->len > earlier->group->scenarios->len)))
        return is_known ? CHANGE_UNCHANGED : CHANGE_NOT_COMPARED;
    /* Other numbers of ranks take other ways through the same code. */
    return earlier->has_other_size && is_known && finding->owner == OWNER_MPI ? CHANGE_UNCHANGED
                                                                              : CHANGE_GROWN;
}

/* Returns how many of the scenarios drop their error, and adds the functions that do so. */
static guint count_dropped_errors(const GPtrArray *causes, const PointGroup *group,
                                  GPtrArray *functions)
{
    guint count = 0;

    EACH (const Cause *, cause, causes) {
        if (cause_finding(cause)->kind != KIND_SWALLOWED_ERROR)
            continue;
        EACH (const Scenario *, scenario, group->scenarios) {
            const Blame *blame =
                cause_count_in(cause, scenario) ? blame_in(cause_finding(cause), scenario) : NULL;
            count += cause_count_in(cause, scenario) > 0;
            if (functions && blame && frame_at(blame->stack, 0))
                g_ptr_array_add(functions, (char *)frame_at(blame->stack, 0)->function);
        }
    }
    return count;
}

/* If so, it adds the functions that dropped them in the baseline. */
static bool drops_fewer_errors(const struct comparison *comparison, const Scenario *scenario,
                               GPtrArray *droppers)
{
    const PointGroup *own = counterpart_of(scenario, comparison->now, comparison->now).group;
    const PointGroup *earlier = counterpart_of(scenario, comparison->now, comparison->before).group;
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    bool are_fewer = count_dropped_errors(comparison->earlier_causes, earlier, functions) >
                     count_dropped_errors(comparison->current_causes, own, NULL);

    if (are_fewer)
        g_ptr_array_extend(droppers, functions, NULL, NULL);
    return are_fewer;
}

/* A dropped error hides the error paths that would have handled it, as a crash hides what follows.
 * The function that dropped it has no such excuse: its way out is the change's own. An error that
 * nobody has injected is not followed, so the faults of the same call have to tell of it. */
static bool was_behind_dropped_error(const struct comparison *comparison, const Finding *finding,
                                     const Scenario *scenario)
{
    const Blame *blame = blame_in(finding, scenario);
    const Frame *place = blame ? frame_at(blame->stack, 0) : NULL;
    g_autoptr(GPtrArray) droppers = g_ptr_array_new();
    bool was_dropped = drops_fewer_errors(comparison, scenario, droppers);

    if (scenario->provokes_error && !scenario->site) {
        EACH (const Scenario *, other, comparison->report->scenarios) {
            if (other->site && other->call == scenario->call &&
                counterpart_of(other, comparison->now, comparison->now).standing == POINT_WAS_RUN)
                was_dropped |= drops_fewer_errors(comparison, other, droppers);
        }
    }
    return was_dropped && place &&
           (is_known_line(comparison, blame) || !g_ptr_array_find(droppers, place->function, NULL));
}

/* A function that drops an error goes on with whatever the failed step has left. Which damage
 * follows can depend on a race between ranks, or on a correct change to that step. */
static bool is_damage_of_dropped_error(const Finding *finding, const Scenario *scenario)
{
    return scenario->is_error_dropped && finding->owner == OWNER_MPI &&
           finding->kind < KIND_SWALLOWED_ERROR;
}

enum change occurrence_change(const struct comparison *comparison, const Cause *cause,
                              const Finding *finding, const Scenario *scenario)
{
    struct counterpart earlier = counterpart_of(scenario, comparison->now, comparison->before);
    gint64 revision = MAX(comparison->baseline->revision, FIRST_REVISION);
    bool is_known = is_known_defect(comparison, cause, finding, scenario);
    /* With another number of ranks, a job can get further although nothing was fixed. */
    enum change if_hidden = earlier.has_other_size ? CHANGE_NOT_COMPARED : CHANGE_UNCOVERED;
    enum change change;

    if (scenario->revision > revision || (finding->revision > revision && !cause->match))
        earlier.standing = POINT_WAS_SKIPPED;
    switch (earlier.standing) {
    case POINT_WAS_RUN:
        change = change_at_known_point(comparison, cause, finding, scenario, &earlier);
        if (change == CHANGE_GROWN && is_known && is_damage_of_dropped_error(finding, scenario))
            return CHANGE_UNCHANGED;
        if (change != CHANGE_GROWN || !was_behind_dropped_error(comparison, finding, scenario))
            return change;
        return is_known ? CHANGE_UNCHANGED : if_hidden;
    case POINT_IS_ABSENT:
        if (scenario->fault_free_run)
            is_known = is_known_at_added_point(comparison, cause, finding, scenario);
        return is_known ? CHANGE_UNCHANGED : CHANGE_GROWN;
    case POINT_WAS_HIDDEN:
        return is_known ? CHANGE_UNCHANGED : if_hidden;
    default:
        return is_known ? CHANGE_UNCHANGED : CHANGE_NOT_COMPARED;
    }
}

static bool could_show_again(const struct counterpart *today, const PointGroup *then,
                             const Finding *earlier, const Cause *current)
{
    struct tally before = tally_of(then, NULL, earlier);
    struct tally now = tally_of(today->group, current, earlier);
    guint allowed = finding_is_fatal(earlier)
                        ? G_MAXUINT
                        : MIN(before.ended_too_soon, today->group->scenarios->len - 1);

    EACH (const Scenario *, scenario, today->group->scenarios) {
        if (scenario->outcome == OUTCOME_ERROR)
            return false;
    }
    /* An abort or an expected wait that both have hides nothing that the baseline has seen. */
    if (then->scenarios->len == 1 && today->group->scenarios->len == 1 &&
        !finding_is_fatal(earlier))
        allowed = before.ended_too_soon &&
                  !((const Scenario *)today->group->scenarios->pdata[0])->is_cut_short;
    return now.most == 0 && now.ended_too_soon <= allowed &&
           (!today->group->skipped || today->group->scenarios->len >= then->scenarios->len) &&
           !(today->has_other_size && earlier->owner == OWNER_MPI);
}

bool occurrences_are_gone(const struct comparison *comparison, const Finding *earlier,
                          const GPtrArray *scenarios, const Cause *current)
{
    bool was_seen_gone = false;

    EACH (const Scenario *, scenario, scenarios) {
        struct counterpart today = counterpart_of(scenario, comparison->before, comparison->now);
        const PointGroup *then =
            counterpart_of(scenario, comparison->before, comparison->before).group;
        /* A test that was not run looks like one that was removed. */
        bool is_removed = today.standing == POINT_IS_ABSENT && scenario->fault_free_run;
        if (scenario->depends_on_timing ||
            (comparison->is_one_test && today.standing == POINT_IS_ABSENT))
            continue;
        /* The run without a fault has it too, and tells more than one that may end at any point. */
        if (today.standing == POINT_WAS_RUN && scenario->is_cut_short &&
            g_ptr_array_find(earlier->scenarios, scenario->fault_free_run, NULL) &&
            tally_of(today.group, current, earlier).most == 0)
            continue;
        if (!is_removed &&
            (today.standing != POINT_WAS_RUN || !could_show_again(&today, then, earlier, current)))
            return false;
        was_seen_gone = true;
    }
    return was_seen_gone;
}
