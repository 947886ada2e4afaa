/* The call-by-site overview: each cell sums up the scenarios of one call and one site. */
#pragma once

#include "reports/model/model.h"

struct cell {
    guint kinds;    /* a bit for each */
    guint outcomes; /* likewise */
    bool is_worse;  /* than in the baseline */
};

typedef struct {
    GPtrArray *calls;
    GPtrArray *sites;     /* "none" stands for no fault */
    GPtrArray *unreached; /* sites that would have been empty columns */
    struct cell *cells;
    GHashTable *rows;
    GHashTable *columns;
} Matrix;

/* NULL for a report of a single scenario. */
Matrix *matrix_new(const Report *report);
void matrix_free(Matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matrix, matrix_free)

const struct cell *matrix_cell(const Matrix *matrix, guint row, guint column);
const char *cell_text(const struct cell *cell);

/* Explains the words in this matrix's cells. */
const char *matrix_legend(const Matrix *matrix);

const char *scenario_row(const Scenario *scenario);
const char *scenario_column(const Scenario *scenario);
