/* The overview table of a report, with a row for each MPI call and a column for each site. A cell
 * sums up the scenarios of that call and site. */
#pragma once

#include "reports/model/model.h"

struct cell {
    guint kinds;    /* a bit for each enum kind that was found */
    guint outcomes; /* a bit for each enum outcome that occurred */
    bool has_abort;
    bool is_worse; /* some finding is new or has grown since the baseline */
};

typedef struct {
    GPtrArray *calls;
    GPtrArray *sites;     /* "none" stands for no fault */
    GPtrArray *unreached; /* sites that get no column, normally because nothing reached them */
    struct cell *cells;
    GHashTable *rows;
    GHashTable *columns;
    guint left_out; /* how many clean tests have no row */
} Matrix;

/* Returns NULL for a report with fewer than two scenarios. */
Matrix *matrix_new(const Report *report);
void matrix_free(Matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matrix, matrix_free)

const struct cell *matrix_cell(const Matrix *matrix, guint row, guint column);
const char *cell_text(const struct cell *cell);

/* Explains the words in this matrix's cells. */
const char *matrix_legend(const Matrix *matrix);

const char *scenario_row(const Scenario *scenario);
const char *scenario_column(const Scenario *scenario);
