#include "reports/render/matrix.h"

enum {
    MAX_COLUMNS = 32,
    MOST_TESTS_TO_LIST = 40,
};

const char *scenario_row(const Scenario *scenario)
{
    if (scenario->part_of)
        return scenario->id;
    if (scenario->call && scenario->variant)
        return text_printf("%s:%s", scenario->call, scenario->variant);
    return scenario->call ? scenario->call : text_of("any call");
}

const char *scenario_column(const Scenario *scenario)
{
    return scenario->site ? scenario->site : text_of("none");
}

/* Appends the name to the list if it is new, and stores its position in `numbers`. Positions count
 * from 1, because a failed lookup returns 0. */
static void add_once(GPtrArray *list, GHashTable *numbers, const char *name)
{
    if (g_hash_table_contains(numbers, name))
        return;
    g_ptr_array_add(list, (char *)name);
    g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(list->len));
}

static void fill_cell(const Matrix *matrix, const Scenario *scenario, GHashTable *findings)
{
    guint row = GPOINTER_TO_UINT(g_hash_table_lookup(matrix->rows, scenario_row(scenario)));
    guint column =
        GPOINTER_TO_UINT(g_hash_table_lookup(matrix->columns, scenario_column(scenario)));

    if (!column)
        return;
    struct cell *cell = (struct cell *)matrix_cell(matrix, row - 1, column - 1);
    cell->outcomes |= 1U << scenario->outcome;
    cell->has_abort |= scenario->is_aborted;
    EACH (const char *, id, scenario->findings) {
        const Finding *finding = g_hash_table_lookup(findings, id);
        /* The handle of a lost object says less than the leak does. */
        if (finding->kind != KIND_BAD_ERROR_RETURN || !finding->caused_by)
            cell->kinds |= 1U << finding->kind;
        cell->is_worse |= finding->change != CHANGE_NONE && finding_fails(finding);
    }
}

/* A large test suite would bury its few failures. */
static GPtrArray *scenarios_to_show(const Report *report)
{
    GPtrArray *shown = g_ptr_array_new();

    EACH (Scenario *, scenario, report->scenarios) {
        if (!scenario->part_of || scenario->outcome != OUTCOME_CLEAN || scenario->is_aborted ||
            report->scenarios->len <= MOST_TESTS_TO_LIST)
            g_ptr_array_add(shown, scenario);
    }
    return shown;
}

Matrix *matrix_new(const Report *report)
{
    g_autoptr(GPtrArray) shown = scenarios_to_show(report);

    if (report->scenarios->len < 2 || shown->len == 0)
        return NULL;
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) unreached = g_hash_table_new(NULL, NULL);
    Matrix *matrix = g_new(Matrix, 1);

    *matrix = (Matrix){g_ptr_array_new(),
                       g_ptr_array_new(),
                       g_ptr_array_new(),
                       NULL,
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new(NULL, NULL),
                       report->scenarios->len - shown->len};
    EACH (const Scenario *, scenario, shown) {
        if (scenario->outcome != OUTCOME_NOT_REACHED && g_hash_table_size(reached) < MAX_COLUMNS)
            g_hash_table_add(reached, (char *)scenario_column(scenario));
    }
    EACH (const Scenario *, scenario, shown) {
        const char *column = scenario_column(scenario);
        add_once(matrix->calls, matrix->rows, scenario_row(scenario));
        if (g_hash_table_contains(reached, column))
            add_once(matrix->sites, matrix->columns, column);
        else
            add_once(matrix->unreached, unreached, column);
    }
    matrix->cells = g_new0(struct cell, (gsize)matrix->calls->len * matrix->sites->len);
    EACH (const Scenario *, scenario, shown)
        fill_cell(matrix, scenario, findings);
    return matrix;
}

void matrix_free(Matrix *matrix)
{
    g_ptr_array_unref(matrix->calls);
    g_ptr_array_unref(matrix->sites);
    g_ptr_array_unref(matrix->unreached);
    g_hash_table_unref(matrix->rows);
    g_hash_table_unref(matrix->columns);
    g_free(matrix->cells);
    g_free(matrix);
}

const struct cell *matrix_cell(const Matrix *matrix, guint row, guint column)
{
    return &matrix->cells[(gsize)row * matrix->sites->len + column];
}

const char *cell_text(const struct cell *cell)
{
    if (cell->outcomes & 1U << OUTCOME_ERROR)
        return "ERROR";
    if (cell->kinds)
        return text_printf("%s%s%s", cell->is_worse ? "!" : "",
                           kind_names[g_bit_nth_lsf(cell->kinds, -1)],
                           cell->kinds & (cell->kinds - 1) ? "…" : "");
    if (cell->outcomes & (1U << OUTCOME_SUPPRESSED | 1U << OUTCOME_SET_ASIDE))
        return cell->outcomes & 1U << OUTCOME_SUPPRESSED ? "suppressed" : "set aside";
    if (cell->has_abort)
        return "aborted";
    return cell->outcomes & 1U << OUTCOME_CLEAN ? "ok" : "-";
}

const char *matrix_legend(const Matrix *matrix)
{
    g_autoptr(GString) legend = g_string_new("ok: clean; -: not reached");
    bool has_worse = false;
    bool has_mixed = false;

    for (gsize index = 0; index < (gsize)matrix->calls->len * matrix->sites->len; index++) {
        const struct cell *cell = &matrix->cells[index];
        has_worse |= cell->is_worse;
        has_mixed |= (cell->kinds & (cell->kinds - 1)) != 0;
    }
    g_string_append_printf(legend, "%s%s.", has_mixed ? "; …: and milder kinds" : "",
                           has_worse ? "; !: new or grown" : "");
    if (matrix->left_out)
        g_string_append_printf(legend, " Not shown: %s.",
                               counted(matrix->left_out, "clean scenario"));
    EACH (const char *, site, matrix->unreached)
        g_string_append_printf(legend, "%s%s%s", index_site ? ", " : " Never reached: ", site,
                               index_site + 1 == matrix->unreached->len ? "." : "");
    return text_of(legend->str);
}
