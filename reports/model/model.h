/* What a report says. docs/findings.md describes each field as report.json has it. */
#pragma once

#include "reports/support/entity.h"

enum {
    REPORT_FORMAT = 1
};

enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_PROGRAM,
    ORIGIN_LIBRARY,
    ORIGIN_MPI,
    ORIGIN_BINDING,
    ORIGIN_SYSTEM,
};

typedef struct {
    const char *function;
    const char *file;
    gint64 line;
    const char *module;
    gint64 offset;
    enum origin origin;
    bool is_exported; /* its name survives stripping */
} Frame;

/* From the gravest. */
enum kind {
    KIND_WRONG_RESULT,
    KIND_USE_AFTER_FREE,
    KIND_MEMORY_ERROR,
    KIND_CRASH,
    KIND_HANG,
    KIND_OVER_RELEASE,
    KIND_SWALLOWED_ERROR,
    KIND_LEAK,
    KIND_REF_LEAK,
    KIND_HEAP_LEAK,
    KIND_COUNT,
};

enum owner {
    OWNER_MPI,
    OWNER_APPLICATION
};

enum change {
    CHANGE_NONE, /* there is no baseline */
    CHANGE_NEW,
    CHANGE_GROWN,
    CHANGE_UNCHANGED,
    CHANGE_FIXED,
    CHANGE_NOT_COMPARED,
};

/* Starts the note of a scenario that could have been run, which reports then show. */
#define NOT_TRIED "Not tried: "

enum outcome {
    OUTCOME_ERROR,
    OUTCOME_CLEAN,
    OUTCOME_FINDINGS,
    OUTCOME_NOT_REACHED
};

typedef struct {
    const char *class;
    gint64 count;
} Tally;

typedef struct {
    const char *label;
    GPtrArray *stack;
} LabelledStack;

/* One object of the drawing of a leak. */
typedef struct {
    const char *class;
    const char *label;
    gint64 holder; /* its place in the list, from 1; 0 for the leaked object itself */
    gint64 expected;
    gint64 actual;
} Node;

typedef struct {
    gint64 change;
    gint64 count;
    const char *call;
    bool is_folded; /* balanced by another, or by a holder */
    GPtrArray *stack;
} CountChange;

typedef struct {
    const char *id;
    enum kind kind;
    const char *class;
    enum owner owner;
    const char *call;
    gint64 count;
    GArray *ranks;
    GPtrArray *stack;
    GPtrArray *holds;

    enum change change;
    const char *detail;
    GPtrArray *objects; /* the names of those concerned, where they have any */
    const char *location;
    const char *library;
    gint64 most_per_rank;
    gint64 expected; /* both are 0 where no count is in question */
    gint64 actual;
    GPtrArray *holders;
    GPtrArray *other_stacks;
    GPtrArray *graph;
    bool is_growing;
    GArray *growth;
    GPtrArray *history;
    const char *history_note;
    GPtrArray *scenarios;
    const char *path; /* the call, the fault and the error that led here */
    const char *replay;
    const char *suppressed_for;

    const char *dedup_key;       /* tells findings apart within one build */
    const char *fingerprint; /* survives rebuilds; the id is made from it */
    gint64 subject_rank;     /* the object to watch for a history */
    gint64 subject_ordinal;
    gint64 subject_serial;
} Finding;

typedef struct {
    const char *id;
    const char *call;
    const char *site;
    enum outcome outcome;
    GPtrArray *findings; /* ids */
    const char *replay;

    GArray *most_per_rank; /* of each finding */
    const char *variant;
    const char *rule;
    gint64 rank_count;
    const char *fault_free_run; /* the scenario whose findings are not repeated here */
    bool must_fire;
    bool is_cut_short; /* by a crash or a hang, before leaks could show */
    const char *path;
    const char *note;
    const char *output;
    GPtrArray *waiting; /* labelled stacks */
} Scenario;

typedef struct {
    const char *reason;
    const char *kind; /* each pattern is a glob, or NULL */
    const char *class;
    const char *owner;
    const char *call;
    const char *frame;
    const char *library;
    const char *id;
    const char *place; /* file and line */
    gint64 uses;
} Suppression;

typedef struct {
    const char *mpi_version;
    GPtrArray *scenarios;
    GPtrArray *findings;
    GPtrArray *live; /* findings in form only: the objects of a job that has not finalized */
    GPtrArray *problems;
    bool has_baseline;
    GPtrArray *gone; /* the baseline's findings that are fixed or were not compared */
    GPtrArray *suppressed;
    GPtrArray *suppressions;
} Report;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, entity_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, entity_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, entity_unref)

extern const struct schema frame_schema, labelled_stack_schema, node_schema, count_change_schema,
    finding_schema, scenario_schema, suppression_schema, report_schema;

/* Each ends with NULL. */
extern const char *const kind_names[];
extern const char *const owner_names[];
extern const char *const change_names[];
extern const char *const outcome_names[];

json_t *report_to_json(const Report *report);
Report *report_from_json(const json_t *json, GError **error);

/* Maps ids to findings, which it does not own. */
GHashTable *findings_by_id(const GPtrArray *findings);

void tally_add(GPtrArray *tallies, const char *class, gint64 count);
void add_labelled_stack(GPtrArray *list, const char *label, const GPtrArray *stack);

guint report_count_outcomes(const Report *report, enum outcome outcome);
guint count_changes(const GPtrArray *findings, enum change change);

/* With a baseline, only new and grown findings fail. */
bool finding_fails(const Finding *finding);

bool report_is_inconclusive(const Report *report);
enum exit_status report_exit_status(const Report *report);

/* A result is a report of one scenario. */
static inline Scenario *result_scenario(const Report *result)
{
    return g_ptr_array_index(result->scenarios, 0);
}

static inline bool finding_is_fatal(const Finding *finding)
{
    return finding->kind == KIND_CRASH || finding->kind == KIND_HANG;
}
