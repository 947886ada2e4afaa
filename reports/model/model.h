/* The data model of a report: its scenarios, findings and stacks, and their conversion to and from
 * JSON. docs/findings.md describes the fields as they appear in report.json. */
#pragma once

#include "inject/sites.h"
#include "reports/support/entity.h"

enum {
    REPORT_FORMAT = 1
};

/* Whose code a stack frame is. */
enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_PROGRAM,
    ORIGIN_LIBRARY,
    ORIGIN_MPI,
    ORIGIN_BINDING,
    ORIGIN_SYSTEM,
};

typedef struct Frame {
    const char *function;
    const char *file;
    gint64 line;
    const char *module;
    gint64 offset;
    enum origin origin;
    /* The function is exported by Open MPI, so it has a name even in a stripped build. */
    bool is_exported;
    /* Tells nameless functions apart: their offset in the module. It is not stored in JSON. */
    gint64 function_start;
    bool is_runtime; /* it is in an interpreter */
    bool is_script;  /* a line of Python; its module is its file, and its offset its line */
    /* Of a frame that may be a defect's place: what its line said. See model/line_evidence.h. */
    const char *text;
    const char *context;
    /* Of a script's frame: the innermost native frame of the executable on the same stack, from
     * which former ids were made. It is not stored in JSON. */
    const struct Frame *native_program;
} Frame;

/* The kinds of finding, the most serious first. */
enum kind {
    KIND_WRONG_RESULT,
    KIND_USE_AFTER_FREE,
    KIND_MEMORY_ERROR,
    KIND_CRASH,
    KIND_HANG,
    KIND_OVER_RELEASE,
    KIND_SWALLOWED_ERROR,
    KIND_BAD_ERROR_RETURN,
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
    CHANGE_UNCOVERED, /* the baseline's scenario crashed or hung before it could show */
    CHANGE_FIXED,
    CHANGE_NOT_COMPARED,
};

/* The prefix of the note of a scenario that was skipped although it could have been run. Reports
 * always show such notes. */
#define NOT_TRIED "Not tried: "

/* The id of the scenario of `commfault run`, and of a job that was preloaded by hand. */
#define RUN_ID "run"

enum outcome {
    OUTCOME_ERROR,
    OUTCOME_CLEAN,
    OUTCOME_FINDINGS,
    OUTCOME_NOT_REACHED,
    /* It has findings, but none of them counts. */
    OUTCOME_SUPPRESSED,
    OUTCOME_SET_ASIDE,
};

/* The ways in which a job ends. Where its ranks differ, the latest in this list counts. */
enum how {
    HOW_EXIT,
    HOW_ABORT,
    HOW_MPI_ERROR,
    HOW_HANG,
    HOW_TIMEOUT,
    HOW_SIGNAL,
};

typedef struct {
    enum how how;
    gint64 status; /* of the launch */
    const char *call;
    const char *error;
    const char *signal;
    const char *handler_set_at; /* if an error handler that the program set has ended the job */
    GPtrArray *stack;           /* empty for a rank that has finalized and exited */
} Ending;

typedef struct {
    const char *class;
    gint64 count;
} Tally;

typedef struct {
    const char *label;
    GPtrArray *stack;
} LabelledStack;

/* One object in the graph that shows a leaked object and what it holds. */
typedef struct {
    const char *class;
    const char *label;
    /* The position in the list of the node that holds this one, counting from 1. It is 0 for the
     * leaked object itself. */
    gint64 holder;
    gint64 expected;
    gint64 actual;
} Node;

typedef struct {
    gint64 change;
    gint64 count;
    const char *call;
    /* The change is balanced by an opposite change or by a holder, so it is not a suspect. */
    bool is_folded;
    GPtrArray *stack;
} CountChange;

/* What the code at a place does wrong. reports/model/titles.c has a sentence for each. */
enum mistake {
    MISTAKE_UNKNOWN,
    MISTAKE_NOT_FREED,
    MISTAKE_HOLDER_RELEASED, /* the holder is released in a way that does not free what it holds */
    MISTAKE_KEPT_BY_DESTRUCTOR,
    MISTAKE_EXTRA_RETAIN,
    MISTAKE_RETAIN_NOT_RELEASED,
    MISTAKE_EXTRA_RELEASE,
    MISTAKE_RELEASE_NOT_RETAINED,
    MISTAKE_NULL_LEFT_TO_CALLERS,
    MISTAKE_FREED_WHILE_HELD,
    MISTAKE_FREED_EARLY,
    MISTAKE_USED_WHEN_DEAD,
    MISTAKE_ERROR_DROPPED,
    MISTAKE_CRASH,
    MISTAKE_LATER_CRASH,
    MISTAKE_ENDS_PROCESS,
    MISTAKE_HANG,
    MISTAKE_WRONG_ANSWER,
    MISTAKE_KEEPS_ALIVE, /* a request or a message that it made holds a freed communicator */
    MISTAKE_AFTER_FINALIZE,
    MISTAKE_PARTS_NOT_FREED,
    MISTAKE_FAILED_CHECK,
    MISTAKE_FOREIGN_CODE,
    MISTAKE_HANDLER_SKIPPED,
    MISTAKE_HANDLER_REPEATED,
    MISTAKE_HANDLE_LEFT,
    MISTAKE_NO_RECOVERY,
    MISTAKE_ITEM_NOT_RETURNED,
    MISTAKE_ERROR_IGNORED, /* by the program */
};

/* The place that has to change for a finding to go away, as one scenario or several showed it. */
typedef struct {
    enum mistake mistake;
    const char *rule; /* that chose the place; see src/judge/blame/blame.c */
    const char *key;  /* equal within one build for findings that one edit removes */
    GPtrArray *stack; /* the frame to blame, and its callers */
    /* The frames of other people's code that the rule chose first; see compare/own_code.h. */
    GPtrArray *passed_over;
    GPtrArray *way_out;   /* of Frame: the lines that it ran from the failed step to its return */
    const char *note;     /* what could not be observed */
    const char *variable; /* of a leak: with which that function still pointed at the object */
    const char *damage;   /* of a later crash: what that function has left wrong */
    bool is_on_error_path;
    bool needs_replay;    /* a replay can tell more */
    GPtrArray *scenarios; /* ids */
    /* The next three are those of the first of these scenarios. */
    const char *replay;
    gint64 count;
    GArray *ranks;
} Blame;

typedef struct {
    const char *id;
    enum kind kind;
    const char *class;
    enum owner owner;
    bool is_owner_unknown; /* nothing shows that `owner` is right, so it counts for both */
    const char *call;
    gint64 count;
    GArray *ranks;
    GPtrArray *stack;
    GPtrArray *holds;

    const char *scope; /* in which the object was born, or the symptom showed */
    GArray *ordinals;  /* which of the objects from its stack `subject_rank` lost, from 1 */
    gint64 birth_site; /* by which the shim knows that stack in a replay */

    enum change change;
    gint64 revision; /* the first that could have found it; see inject/revision.h */
    gint64 baseline_count;
    const char *detail;
    GPtrArray *objects; /* the names of the objects concerned, if they have names */
    const char *location;
    const char *library;
    gint64 most_per_rank;
    /* The expected and actual reference counts. Both are 0 if the finding is not about a count. */
    gint64 expected;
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
    const char *released_by; /* of a leak: the function that frees such an object on success */
    const char *suppressed_for;
    const char *caused_by; /* the id of the finding from which this one merely follows */
    const char *defect;    /* its id */
    /* The id that its defect has if only the program is under test, which suppressions may use. */
    const char *former_defect;
    /* Of Blame. The first decides the defect. There are more if the same symptom has other causes
     * in other scenarios. */
    GPtrArray *blames;

    /* Tells findings apart within one build. Its name in JSON is "cause". */
    const char *dedup_key;
    const char *fingerprint; /* stays the same across rebuilds; the id is made from it */
    /* The source file or the executable of the program's code, which is part of the id too. */
    const char *unit;
    /* The id without the unit, the scope and Python's frames, as older baselines and suppressions
     * have it. Several findings may share one. */
    const char *former_id;
    const char *split_from; /* the id of the finding that has the same symptom for another cause */
    /* The dedup key and the fingerprint without the scope and Python's frames, if it has either. */
    const char *former_key;
    const char *former_fingerprint;
    /* The subject is the object to watch in a replay for --history. It is given by its rank, its
     * number among the births of its class, and the serial number of the call to blame. */
    gint64 subject_rank;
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

    Ending *ending; /* NULL if it did not run, or is still running */

    const char *name;   /* of its test or scope */
    GPtrArray *command; /* the words of its program */

    const char *part_of;    /* for one of a run's jobs, or a job's scopes: the id of the whole */
    GPtrArray *launch;      /* the command that starts its job alone, if the run had several jobs */
    gint64 exit_status;     /* of the launch command */
    gint64 exit_signal;     /* of which it died instead */
    bool is_test;           /* of pytest, which can run it alone */
    bool is_expected_error; /* the job ended early, and the test suite around it was content */
    GArray *most_per_rank;  /* for each of `findings`, its highest count on one rank */
    const char *variant;
    const char *rule;
    gint64 rank_count;
    /* The id of the matching run without a fault, whose findings are not repeated here. */
    const char *fault_free_run;
    const char *point; /* of a sweep's or an audit's fault; see compare/points.h */
    /* Of a retry, which goes on after the failure: the id of the scenario that stopped there. */
    const char *follows;
    bool has_failed_cleanly; /* every rank got the error, and finalized with nothing corrupted */
    bool depends_on_timing;  /* another run of the same build may not have this point */
    bool is_own_allocation;  /* the code of the life cycle asks for it itself */
    bool is_error_dropped;   /* the call that had the fault returned success */
    bool is_on_changed_line; /* the failed allocation is one that --diff has added */
    /* Of a run without a fault: the sites that were searched for points, and each point that was
     * found and not run. */
    GPtrArray *searched_sites;
    GPtrArray *skipped_points;
    GPtrArray *plan_limits; /* sentences on the points that were left out */
    bool needs_control;     /* only a control run can tell whether it has ignored its error */
    gint64 revision;        /* in which its site or its case came; see inject/revision.h */
    gint64 allocation;      /* which one of its call was failed, from 1 */
    bool
        provokes_error; /* it is an audit's case in which a call is meant to fail without a fault */
    bool starts_mpi;    /* an audit's case that does so itself, and thus runs only once */
    bool is_fault_tolerant; /* it is an audit's, and its launch has fault tolerance on */
    bool must_fire;
    bool is_cut_short; /* a crash or a hang ended the job before leaks could show */
    bool is_aborted;   /* the job ended at the error, so the program's clean-up did not run */
    bool is_forked;
    const char *not_forked; /* why it had a launch of its own, in a campaign that forks */
    const char *path;
    const char *note;
    const char *output;
    GPtrArray *waiting; /* of LabelledStack: where the ranks were waiting */
} Scenario;

typedef struct {
    const char *reason;
    const char *kind; /* this and the next six are globs; NULL matches anything */
    const char *class;
    const char *owner;
    const char *call;
    const char *frame;
    const char *library;
    const char *id;
    const char *place; /* the entry's file and line, as FILE:LINE */
    gint64 uses;
} Suppression;

typedef struct {
    const char *function;
    const char *file; /* relative to the source root, where it is under that */
    gint64 line;
    const char *module;
    gint64 offset;
    const char *text;  /* the source code of the line */
    const char *title; /* only in a defect's other causes */
} SourceLine;

/* A line of --diff that has code. */
typedef struct {
    const char *file;
    gint64 line;
    bool has_run;
    const char *function;
    const char *text;
    bool stands_for_deletion; /* the line is unchanged, and the deleted ones were beside it */
} ChangedLine;

/* How the success path gives up the objects from one stack. */
typedef struct {
    const char *birth; /* see birth_key */
    const char *function;
} Release;

/* One place that has to change, and the findings that go away when it does. */
typedef struct {
    const char *id;
    const char *title;
    enum kind kind;
    const char *class;
    enum owner owner;
    bool is_owner_unknown;
    enum trigger trigger;
    SourceLine place;
    const char *rule;
    const char *variable;
    const char *released_by;
    const char *scenario; /* the id of the first that has its trigger */
    GPtrArray *way_out;   /* of SourceLine */
    GPtrArray *findings;  /* ids; the first is the one that the others follow from or repeat */
    const char *replay;

    enum change change;
    gint64 count;
    gint64 baseline_count;
    bool is_on_error_path;
    GPtrArray *calls;
    GPtrArray *sites;
    GPtrArray *notes;
    GPtrArray *excerpt;      /* of SourceLine: the way out, and the lines around it */
    GPtrArray *other_causes; /* of SourceLine */
} Defect;

typedef struct {
    const char *version; /* of the commfault that judged */
    const char *mpi_version;
    const char *mpi_library; /* the path of libmpi */
    GPtrArray *programs;     /* the names of the executables; none in an audit */
    GPtrArray *scenarios;
    GPtrArray *findings;
    /* The live objects of a job that has not finalized. They are stored as Finding, but do not
     * count as findings. */
    GPtrArray *live;
    /* Of Finding, in the result of a run without a fault: objects and blocks that it lost, whether
     * or not they count as findings. No fault is to blame for as many of them. */
    GPtrArray *fault_free_losses;
    GPtrArray *releases; /* of Release, in such a result too */
    gint64 revision;
    GPtrArray *warnings; /* of Finding: what deserves a look, but is not certainly wrong */
    /* Of Report, in a result: one for each job or scope. They stand in for its own scenario and
     * findings. */
    GPtrArray *parts;
    GPtrArray *problems;
    GPtrArray *limits;   /* sentences on what made commfault look less than it usually does */
    const char *renewal; /* the command that renews the baseline, if that is a file */
    GPtrArray *changed_lines;
    GPtrArray *gone; /* the baseline's findings that are fixed or were not compared */
    GPtrArray *suppressed;
    GPtrArray *suppressions;
    const char *only_owner;    /* the value of --owner, or NULL */
    const char *only_triggers; /* the value of --trigger, or NULL */
    GPtrArray *set_aside;      /* the findings that those two leave out */
    /* These two are worked out from the lists above, by report_gather_defects. */
    GPtrArray *defects; /* the worst first */
    GPtrArray *gone_defects;
    bool has_checked_heap;
    bool fails_on_warnings;
    /* A test program has failed. If no finding counts, its failure must still not pass as clean. */
    bool has_failed_test;
    bool has_baseline;
    bool has_diff;
} Report;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, entity_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, entity_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, entity_unref)

extern const struct schema frame_schema, tally_schema, labelled_stack_schema, node_schema,
    count_change_schema, blame_schema, ending_schema, finding_schema, source_line_schema,
    changed_line_schema, release_schema, defect_schema, scenario_schema, suppression_schema,
    report_schema;

/* Each list of names ends with NULL. */
extern const char *const kind_names[];
extern const char *const owner_names[];
extern const char *const change_names[];
extern const char *const mistake_names[];
extern const char *const outcome_names[];
extern const char *const trigger_names[];

json_t *report_to_json(const Report *report);
Report *report_from_json(const json_t *json, GError **error);

/* Returns a table from id to finding. The table does not own the findings. */
GHashTable *findings_by_id(const GPtrArray *findings);

/* Sorts the ranks and removes duplicates. */
void ranks_normalize(GArray *ranks);

void tally_add(GPtrArray *tallies, const char *class, gint64 count);
void add_labelled_stack(GPtrArray *list, const char *label, const GPtrArray *stack);

guint report_count_outcomes(const Report *report, enum outcome outcome);
guint count_changes(const GPtrArray *findings, enum change change);

/* Whether the finding makes the run fail. With a baseline, only new and grown findings do. */
bool finding_fails(const Finding *finding);

/* What a job goes by among others: its name, or else its command, or else its id. */
const char *scenario_label(const Scenario *scenario);

/* Whether some finding or warning makes the run fail. */
bool report_has_failures(const Report *report);
bool report_is_inconclusive(const Report *report);
enum exit_status report_exit_status(const Report *report);

/* Whether the scenario could not be judged, or missed a fault that had to fire. */
static inline bool scenario_is_inconclusive(const Scenario *scenario)
{
    return (scenario->outcome == OUTCOME_ERROR && !scenario->is_expected_error) ||
           (scenario->outcome == OUTCOME_NOT_REACHED && scenario->must_fire);
}

static inline bool defect_fails(const Defect *defect)
{
    return defect->change <= CHANGE_GROWN;
}

static inline const char *defect_owner_name(const Defect *defect)
{
    return defect->is_owner_unknown ? "unknown" : owner_names[defect->owner];
}

static inline bool finding_may_belong_to(const Finding *finding, const char *owner)
{
    return finding->is_owner_unknown || g_str_equal(owner_names[finding->owner], owner);
}

/* A result is a report of one scenario. */
static inline Scenario *result_scenario(const Report *result)
{
    return g_ptr_array_index(result->scenarios, 0);
}

static inline bool finding_is_fatal(const Finding *finding)
{
    return finding->kind == KIND_CRASH || finding->kind == KIND_HANG;
}

static inline bool finding_is_of_null(const Finding *finding)
{
    return g_ptr_array_find(finding->objects, intern("MPI_COMM_NULL"), NULL);
}

/* A finding from a release without defects is a defect of its own. */
static inline const char *finding_defect_id(const Finding *finding)
{
    return finding->defect ? finding->defect : finding->id;
}

/* Says why no replay can give a history of the finding's object, or returns NULL if one can. */
const char *why_no_history(const Finding *finding);

/* Adds the blame, or its scenarios to the one with the same key and line. */
void finding_add_blame(Finding *finding, const Blame *blame);

/* Replaces the finding's first blame by what a replay showed, if it was waiting for one. */
void finding_revise_blame(Finding *finding, const Blame *replayed);

static inline const Blame *finding_blame(const Finding *finding)
{
    return finding->blames->len ? g_ptr_array_index(finding->blames, 0) : NULL;
}
