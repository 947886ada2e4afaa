/* Finds the name of the test that made a launch. */
#pragma once

#include "src/engine/launch/launch_records.h"

/* CTest and meson do not tell a test its name. If the command is one of them, this asks for its
 * list of tests. Call it before the command runs, since CTest starts a new log when it is asked. */
GHashTable *test_names_of(const GPtrArray *command);

/* NULL if it is not known. */
const char *test_name_of(const LaunchRecord *record, GHashTable *names);
