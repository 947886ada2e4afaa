/* Turns addresses into functions, files and lines, outside the job. */
#pragma once

#include "reports/model/model.h"

typedef struct Module Module;

/* Shared between ledgers, and kept until exit. A file whose build id differs has been rebuilt
 * since the run, and is not used: its lines would be wrong. */
Module *module_get(const char *path, const guint8 *build_id, size_t build_id_length,
                   enum origin origin);

/* The frames at a return address, innermost inlined function first. */
const GPtrArray *module_frames(Module *module, guint64 address);
