/* Turns the addresses in a ledger's stacks into function names, files and lines. This runs in the
 * command, so the ranks never have to read debug information. */
#pragma once

#include "reports/model/model.h"
#include "src/readers/variables.h"

typedef struct Module Module;

/* Returns the module for an executable or library. Modules are shared between ledgers and kept
 * until exit. A file whose build id differs has been rebuilt since the run, and is not read,
 * because its lines would be wrong. */
Module *module_get(const char *path, const guint8 *build_id, size_t build_id_length,
                   enum origin origin);

/* Returns the frames at a return address, the innermost inlined function first. */
const GPtrArray *module_frames(Module *module, guint64 address);

/* The name of the variable that the frame's function keeps in this storage, or NULL. */
const char *module_variable(Module *module, const Frame *frame, struct storage storage);

enum result_type module_result_type(Module *module, const Frame *frame);
