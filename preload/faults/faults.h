/* Applies the rules at each site, and records what fired and what became of it. */
#pragma once

#include "inject/sites.h"
#include "preload/model/creations.h"

/* Reads the environment. Returns NULL, or what is wrong with the rules. */
const char *faults_start(void);

bool faults_have_rules(void);

/* Whether a rule names the site, or its visits are being traced. */
bool faults_use_site(enum site site);
bool faults_use_any_site(void);

/* The error to fail with, or 0. `creation` is NULL for a step that makes no communicator. */
int fault_at(enum site site, const struct creation *creation);

/* Takes the guard itself. */
bool fault_in_allocation(void);

/* The call has ended, with this result. */
void faults_resolve(uint64_t serial, int result);

/* Whether a fault has fired in the call, and has not been resolved; at any site for SITE_COUNT. */
bool faults_pending(uint64_t serial, enum site site);
