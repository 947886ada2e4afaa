/* Applies the rules at each site, and records what fired and what became of it. */
#pragma once

#include "inject/sites.h"
#include "preload/model/creations.h"

/* Reads the environment. Returns NULL, or what is wrong with the rules. */
const char *faults_start(void);

bool faults_have_rules(void);

/* Whether a rule may still fire at the site, or its visits are being traced. */
bool faults_need_visits(enum site site);
bool faults_use_any_site(void);

/* Counts a visit of the site, and returns the error to fail with, or 0. `creation` is NULL for a
 * site that has no communicator. */
int fault_at(enum site site, const struct creation *creation);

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
