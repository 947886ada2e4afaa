/* Applies the rules at each site, and records what fired and what became of it. */
#pragma once

#include "inject/sites.h"
#include "preload/model/creations.h"

/* Reads the environment. Returns NULL, or what is wrong with the rules. */
const char *faults_start(void);

/* Puts further rules in force, and records them. Returns NULL, or what is wrong with them. */
const char *faults_add_rules(const char *text);

unsigned faults_rule_count(void);

/* For the end of a scope: drops the rules that were added after the first `count`. */
void faults_keep_rules(unsigned count);

/* While faults are held, no visit of a site counts. */
void faults_hold(bool holds);
bool faults_are_held(void);

bool faults_have_rules(void);

/* Whether a rule may still fire at the site, or its visits are being traced. */
bool faults_need_visits(enum site site);
bool faults_use_any_site(void);

/* Whether a rule or the trace names a call that starts MPI. */
bool faults_reach_start(void);

struct visit {
    enum site site;
    const struct creation *creation; /* NULL for a site that has no communicator */
    const char *operation;           /* for a site that has several functions; a constant */
    bool is_optional;                /* Open MPI may rightly do without the operation */
    bool is_fatal;                   /* an error would go to MPI_ERRORS_ARE_FATAL */
    uint32_t fault;                  /* receives the slot of the fault, if one fires */
};

/* Counts a visit of a site, and returns the error to fail with, or 0. */
int fault_at_visit(struct visit *visit);

static inline int fault_at(enum site site, const struct creation *creation)
{
    return fault_at_visit(&(struct visit){site, creation});
}

/* Records a step that has failed by itself, and follows its way out like that of a fault. */
void fault_happened(enum site site, const struct creation *creation, int error);

/* For a fault that takes effect after its visit: makes the current stack the place of the fault. */
void fault_takes_effect(uint32_t slot);

/* Returns whether the allocation being made is to fail. `caller` is the return address of
 * malloc or its like. Takes the lock itself. */
bool fault_in_allocation(const void *caller);

/* Notes the result of the call with this serial number in the records of the faults that fired in
 * it. */
void faults_record_result(uint64_t serial, int result);

/* Whether a fault has fired at the site in this call, and faults_record_result has not seen it yet.
 * SITE_COUNT stands for any site. */
bool faults_pending(uint64_t serial, enum site site);

/* Whether a fault has fired in any call that has not ended yet. */
bool faults_await_result(void);
