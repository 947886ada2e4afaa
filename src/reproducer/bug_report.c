#include "src/reproducer/bug_report.h"

#include "reports/model/frames.h"
#include "reports/model/titles.h"
#include "reports/render/describe_defect.h"
#include "reports/render/markdown_escape.h"
#include "reports/render/render.h"
#include "src/engine/base/task.h"

static const char *plain_launch(const struct recipe *recipe)
{
    return text_printf("mpirun --oversubscribe%s -n %" G_GINT64_FORMAT " ./" REPRODUCER_NAME,
                       recipe->is_fault_tolerant ? " --with-ft ulfm" : "",
                       MAX(recipe->scenario->rank_count, 1));
}

/* Outside an audit, only Valgrind shows a single loss that follows no fault. */
static const char *observed_launch(const struct recipe *recipe)
{
    enum kind kind = recipe->defect->kind;
    bool is_single_loss =
        recipe->scenario->starts_mpi && (kind == KIND_LEAK || kind == KIND_HEAP_LEAK);

    if (recipe->needs_workload)
        return recipe->scenario->replay;
    return text_printf("commfault run%s%s %s -- %s", recipe->rule ? " --inject " : "",
                       recipe->rule ? shell_word(recipe->rule) : "",
                       is_single_loss ? "--valgrind" : "--history", plain_launch(recipe));
}

static void append_commands(GString *out, const struct recipe *recipe)
{
    append_markdown_block(
        out, "sh",
        text_printf("mpicc -g " REPRODUCER_NAME ".c -o " REPRODUCER_NAME "\n%s",
                    recipe->needs_commfault ? observed_launch(recipe) : plain_launch(recipe)));
    if (recipe->needs_workload)
        g_string_append(out, "\nThat command runs commfault's own copy of the program, since only "
                             "there can it place this fault, or see this loss.\n");
    if (!recipe->may_fail_otherwise)
        return;
    g_string_append(out, "\nAn earlier step or another defect on this path may end that program "
                         "first. Under commfault it goes on, and this defect is reported:\n");
    append_markdown_block(
        out, "sh",
        recipe->rule ? text_printf("%s once", observed_launch(recipe))
                     : text_printf("commfault audit --calls %s", shell_word(recipe->scenario->id)));
}

static const char *expectation(enum kind kind)
{
    if (kind >= KIND_LEAK)
        return "The call leaves nothing behind.";
    if (kind >= KIND_SWALLOWED_ERROR)
        return "The call returns one of MPI's error codes, runs its error handler once, and leaves "
               "no object in its output handle.";
    return "The call returns, and the program runs to its end.";
}

static const char *how_it_shows(const struct recipe *recipe)
{
    if (recipe->needs_commfault)
        return recipe->rule
                   ? "commfault makes the step fail, and reports what follows."
                   : "A plain program cannot see this. commfault reports it, and injects no fault.";
    if (recipe->defect->kind >= KIND_LEAK)
        return "The program prints how much the heap grows in each call, and exits with 1.";
    return recipe->defect->kind >= KIND_SWALLOWED_ERROR
               ? "The program prints what the call did, and exits with 1."
               : "The program crashes, or hangs until an alarm ends it.";
}

static void append_stacks(GString *out, const Finding *finding)
{
    g_autoptr(GPtrArray) stacks = finding_stacks(finding);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    EACH (const LabelledStack *, labelled, stacks) {
        g_ptr_array_add(lines, (char *)text_printf("%s:", labelled->label ?: "at"));
        for (guint index = 0; index < shown_depth(labelled->stack); index++)
            g_ptr_array_add(
                lines, (char *)text_printf("  %s", frame_text(frame_at(labelled->stack, index))));
    }
    if (lines->len > 0)
        append_markdown_block(out, "text", texts_joined(lines, "\n"));
}

void append_bug_report(GString *out, const struct recipe *recipe)
{
    const Defect *defect = recipe->defect;
    g_autoptr(GHashTable) findings = findings_by_id(recipe->report->findings);
    const Finding *finding = g_hash_table_lookup(findings, defect->findings->pdata[0]);
    g_autoptr(GArray) facts = defect_facts(defect);
    g_autoptr(GPtrArray) excerpt = excerpt_lines(defect);

    g_string_append_printf(out,
                           "# %s\n\nVersion: Open MPI %s. Found by commfault " COMMFAULT_VERSION
                           ", as defect %s.\n\n## Commands\n",
                           markdown_prose(defect->title),
                           markdown_prose(recipe->report->mpi_version ?: "?"),
                           markdown_code(defect->id));
    append_commands(out, recipe);
    g_string_append_printf(out, "\n## Expected\n\n%s\n\n## Seen\n\n%s\n\n%s.\n",
                           expectation(defect->kind), how_it_shows(recipe),
                           markdown_prose(finding_title(finding)));
    append_stacks(out, finding);
    g_string_append(out, "\n## Place and way out\n\n");
    append_markdown_facts(out, facts);
    if (excerpt->len > 0) {
        g_string_append_printf(out, "- %s:\n", excerpt_caption(defect));
        append_markdown_block(out, "text", texts_joined(excerpt, "\n"));
    }
}
