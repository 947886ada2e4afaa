#include "src/engine/forked.h"

#include "inject/rule.h"
#include "inject/variables.h"
#include "src/engine/launch.h"
#include "src/engine/output_folder.h"
#include "src/engine/standstill.h"
#include "src/readers/ledger_reader.h"

struct forking {
    GHashTable *children; /* maps each launched task to the list of tasks that it forks */
    result_callback *done;
    void *context;
};

static bool judge_children(const struct launch_end *end, void *data)
{
    const struct forking *forking = data;
    const GPtrArray *children = g_hash_table_lookup(forking->children, end->task);

    EACH (const Task *, child, children) {
        g_autofree char *path = g_strdup_printf("%s/" FORKED_LEDGER_NAME LEDGER_SUFFIX, end->folder,
                                                child->scenario->call, child->allocation_to_fail);
        g_autoptr(GPtrArray) paths = g_ptr_array_new();
        struct ledger_header header;
        if (!ledger_peek(path, &header))
            continue;
        bool is_hung = header.flags & LEDGER_HUNG;
        g_ptr_array_add(paths, path);
        g_autoptr(Report) result = judge_scenario(
            child->scenario, &(struct evidence){paths, is_hung ? ENDING_STOPPED : ENDING_UNKNOWN,
                                                is_hung ? text_of(STOOD_STILL) : NULL, NULL});
        if (result_scenario(result)->outcome != OUTCOME_ERROR &&
            !forking->done(result, forking->context))
            return false;
    }
    /* There can be thousands of ledgers, and their results are in the journal now. */
    launch_folder_remove(end->folder);
    return true;
}

static bool continues(const Task *previous, const Task *next)
{
    return previous->command == next->command && previous->scenario->call == next->scenario->call &&
           next->allocation_to_fail == previous->allocation_to_fail + 1;
}

/* Takes as many tasks from `*next` on as one launch can serve, and advances `*next`. Appends one
 * rule to `rules` for each series of consecutive allocations in the same call. */
static GPtrArray *take_batch(const GPtrArray *tasks, guint *next, GString *rules)
{
    /* Results are stored only when a launch ends. This limit keeps the progress display moving, and
     * bounds the work that an interruption loses. */
    enum {
        MOST_CHILDREN = 1000
    };
    GPtrArray *children = g_ptr_array_new();
    const Task *first = g_ptr_array_index(tasks, *next);

    for (guint rule_count = 0;
         *next < tasks->len && rule_count < MAX_RULES && children->len < MOST_CHILDREN;
         rule_count++) {
        Task *start = g_ptr_array_index(tasks, *next);
        guint before = children->len;
        if (start->command != first->command)
            break;
        do
            g_ptr_array_add(children, g_ptr_array_index(tasks, (*next)++));
        while (*next < tasks->len && children->len < MOST_CHILDREN &&
               continues(g_ptr_array_index(tasks, *next - 1), g_ptr_array_index(tasks, *next)));
        g_string_append_printf(rules, "%s,times=%u;", start->scenario->rule,
                               children->len - before);
    }
    return children;
}

bool run_forked(const Campaign *campaign, const GPtrArray *tasks, result_callback *done,
                void *context)
{
    g_autoptr(GPtrArray) parents = g_ptr_array_new_with_free_func(task_free);
    g_autoptr(GHashTable) batches =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (guint next = 0; next < tasks->len;) {
        const Task *first = g_ptr_array_index(tasks, next);
        g_autoptr(GString) rules = g_string_new(NULL);
        GPtrArray *children = take_batch(tasks, &next, rules);
        Task *parent = task_new(campaign, text_printf("forks from %s", first->scenario->id),
                                first->command, rules->str);
        parent->is_fork_parent = true;
        parent->rank_count = 1;
        parent->timeout = first->timeout * (children->len + 1);
        task_set(parent, VARIABLE_FORK, text_printf("%.0f", first->timeout + 1));
        g_ptr_array_add(parents, parent);
        g_hash_table_insert(batches, parent, children);
    }
    return launch_all(campaign, parents, judge_children, &(struct forking){batches, done, context});
}
