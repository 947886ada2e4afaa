/* Reads the records that launchers leave; see common/launch_record.h. */
#pragma once

#include "reports/support/entity.h"

/* The folder and the words are interned byte for byte. */
typedef struct {
    guint64 number;
    const char *folder;
    GStrv environment;
    GPtrArray *words;
} LaunchRecord;

/* Returns the folder's records, the earliest first. */
GPtrArray *launch_records_in(const char *folder);
void launch_records_remove(const char *folder);

/* Returns a command that repeats the launch: its words, behind `env` if it had another folder than
 * ours, or other variables than `given`. */
GPtrArray *launch_record_command(const LaunchRecord *record, GStrv given);
