/* Builds the ledgers of an imagined job, and has the real judge read them.
 *
 * A stack is written innermost first, as in "ompi_comm_set:10 ompi_comm_dup:20 app/main:3". A frame
 * is Open MPI's unless it begins with "app/". */
#pragma once

#include <glib/gstdio.h>

#include "inject/revision.h"
#include "inject/sites.h"
#include "reports/compare/filters.h"
#include "reports/compare/merge.h"
#include "reports/model/identity.h"
#include "src/judge/verdict.h"
#include "src/readers/ledger_reader.h"
#include "src/readers/symbolizer.h"
#include "tests/unit/unit.h"

enum {
    MOST_RANKS = 4,
    MOST_SLOTS = 256,
    OUT_OF_RESOURCE = -2,
};

static union rig_ledger {
    struct ledger_header header;
    union ledger_record records[MOST_SLOTS];
} rig_ledgers[MOST_RANKS], *rig;

static const char *const rig_modules[] = {
    [MODULE_PROGRAM] = "/nowhere/app", [MODULE_MPI] = "/nowhere/libmpi.so.40"};

static inline uint32_t add_record(union ledger_record record)
{
    rig->records[rig->header.slots] = record;
    return rig->header.slots++;
}

static inline uint32_t text(const char *words)
{
    struct ledger_chain chain = {RECORD_TEXT, (uint8_t)strlen(words)};

    g_strlcpy(chain.text, words, sizeof chain.text);
    return add_record((union ledger_record){.chain = chain});
}

/* The modules do not exist, so the symbolizer's nameless frame is filled in here. */
static inline uint64_t frame(const char *word)
{
    enum module_role role = g_str_has_prefix(word, "app/") ? MODULE_PROGRAM : MODULE_MPI;
    g_auto(GStrv) parts = g_strsplit(role == MODULE_MPI ? word : word + strlen("app/"), ":", 2);
    uint64_t offset = g_quark_from_string(word);
    Module *module =
        module_get(rig_modules[role], NULL, 0, role == MODULE_MPI ? ORIGIN_MPI : ORIGIN_PROGRAM);
    Frame *named = module_frames(module, offset)->pdata[0];

    named->function = text_of(parts[0]);
    named->file = text_of(role == MODULE_MPI ? "/nowhere/comm.c" : "/nowhere/app.c");
    named->line = g_ascii_strtoll(parts[1], NULL, 10);
    named->is_exported = role == MODULE_MPI;
    return (uint64_t)(role + 1) << LEDGER_MODULE_SHIFT | offset;
}

static inline uint32_t stack(const char *frames)
{
    g_auto(GStrv) words = g_strsplit(frames, " ", -1);
    struct ledger_chain chain = {RECORD_STACK, (uint8_t)g_strv_length(words)};

    for (unsigned index = 0; index < chain.length; index++)
        chain.frames[index] = frame(words[index]);
    return add_record((union ledger_record){.chain = chain});
}

#define ADD(record_type, ...)                                                                      \
    add_record((union ledger_record){.event = {.type = record_type, __VA_ARGS__}})

/* What is added from here on goes to this rank's ledger. Rank 0 begins a new job. */
static inline void begin_rank(int rank, uint32_t size, enum ledger_state state)
{
    if (rank == 0)
        memset(rig_ledgers, 0, sizeof rig_ledgers);
    rig = &rig_ledgers[rank];
    /* A ledger that is one change ahead of its checksum is read without a check. */
    rig->header = (struct ledger_header){LEDGER_MAGIC, LEDGER_FORMAT, LEDGER_FIRST_SLOT,
                                         state,        .rank = rank,  .size = size,
                                         .job = 1,     .progress = 1, .revision = CURRENT_REVISION};
    for (enum module_role role = 0; role < G_N_ELEMENTS(rig_modules); role++)
        add_record((union ledger_record){
            .module = {RECORD_MODULE, role, role + 1, text(rig_modules[role])}});
}

/* A fault in the MPI_Comm_dup with serial number 5, in a step that all ranks take together. `flags`
 * says what the call returned. */
static inline uint32_t add_fault(enum site site, const char *frames, uint16_t flags)
{
    rig->header.fired_rules = 1;
    rig->header.fault_serial = 5;
    return rig->header.last_fault =
               ADD(RECORD_FAULT, site, flags, text("MPI_Comm_dup"), stack(frames), .count = 1,
                   .serial = 5, .hit = {7, {rig->header.size}, .error = OUT_OF_RESOURCE});
}

/* The function with this frame on the fault's stack got `received` from its callee. */
static inline void add_way_out(uint32_t fault, const char *frames, int received)
{
    ADD(RECORD_WAY_OUT, .stack = stack(frames),
        .way_out = {rig->records[fault].event.stack, .received = received});
}

static inline uint32_t add_communicator(const char *frames, uint16_t flags)
{
    return ADD(RECORD_OBJECT, CLASS_COMMUNICATOR, flags, text("MPI_Comm_dup"), stack(frames),
               .count = 1, .serial = 5, .object.ordinal = rig->header.slots);
}

/* Returns the result of one scenario, which is planned as `planned` says. */
static inline Report *judge_planned(const Scenario *planned, struct evidence evidence)
{
    g_autofree char *folder = g_dir_make_tmp("commfault-unit-XXXXXX", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (int rank = 0; rank < MOST_RANKS && rig_ledgers[rank].header.slots; rank++) {
        g_ptr_array_add(paths, g_strdup_printf("%s/%d" LEDGER_SUFFIX, folder, rank));
        g_file_set_contents_full(paths->pdata[rank], (char *)&rig_ledgers[rank],
                                 sizeof rig_ledgers[rank], G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    }
    evidence.ledger_paths = paths;
    Report *result = judge_scenario(planned, &evidence);
    EACH (const char *, path, paths)
        g_unlink(path);
    g_rmdir(folder);
    return result;
}

static inline Report *report_of(const GPtrArray *results, const ReportFilters *filters)
{
    Report *report = report_merge(results);

    findings_assign_defects(report->findings);
    report_filters_apply(filters, report);
    return report;
}

/* Returns the whole report of a `commfault run`. */
static inline Report *judge_run(struct evidence evidence)
{
    g_autoptr(Scenario) planned = entity_new(&scenario_schema);
    g_autoptr(GPtrArray) results = entity_list_new();

    planned->id = text_of(RUN_ID);
    g_ptr_array_add(results, judge_planned(planned, evidence));
    return report_of(results, &(ReportFilters){0});
}
