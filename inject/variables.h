/* The COMMFAULT_* environment variables, through which the command or the user configures the shim.
 * Other code gets their names and values from here. */
#pragma once

#include <stdlib.h>

/* Without this, AddressSanitizer refuses to start behind a preloaded library. */
#define ASAN_OPTION_FOR_SHIM "verify_asan_link_order=0"

enum variable {
    VARIABLE_OUT,     /* the folder for ledgers */
    VARIABLE_INJECT,  /* the rules */
    VARIABLE_WARN_AT, /* how many live communicators bring a warning */
    VARIABLE_STEP,   /* how far to follow the way out of a fault: "off", or into the "program"; with
                        "control", that far too, but the step does not fail */
    VARIABLE_LAUNCH, /* a token by which the command recognises the processes that it started */
    VARIABLE_TRACE, /* the sites whose visits are recorded, joined by commas; and with them any call
                       that starts or ends MPI in which they are, too */
    VARIABLE_WATCH, /* CLASS:ORDINAL[,...], as numbers: record each change of these counts */
    VARIABLE_FORK,  /* be a fork server, and take orders from the socket with this name */
    VARIABLE_CASE,  /* the audit's case for a forked child; if set, the program says when to fork */
    VARIABLE_BRIEF, /* skip what serves only to explain findings, and is slow */
    VARIABLE_VALGRIND, /* the Valgrind under which each rank restarts itself */
    VARIABLE_HOST,     /* set by the shim, so that Valgrind can put the host in its log's name */
    VARIABLE_NAME,     /* the user's name for the job */
    VARIABLE_JOB,    /* see common/launch_record.h; mpirun passes on names that begin with OMPI_ */
    VARIABLE_BREAK,  /* RANK:SITE:NUMBER, as numbers: stop at this birth */
    VARIABLE_JUDGE,  /* for the pytest plugin: the command that reports on a snapshot */
    VARIABLE_TEST,   /* for the pytest plugin: the only test to run */
    VARIABLE_CTEST,  /* from the CMake package: CTest's configuration, a colon, and CTest's PATH */
    VARIABLE_PROBES, /* the folder of common/probe_format.h */
    VARIABLE_COUNT,
};

static inline const char *variable_name(enum variable variable)
{
    static const char *const names[VARIABLE_COUNT] = {
        [VARIABLE_OUT] = "COMMFAULT_OUT",         [VARIABLE_INJECT] = "COMMFAULT_INJECT",
        [VARIABLE_WARN_AT] = "COMMFAULT_WARN_AT", [VARIABLE_LAUNCH] = "COMMFAULT_LAUNCH",
        [VARIABLE_TRACE] = "COMMFAULT_TRACE",     [VARIABLE_WATCH] = "COMMFAULT_WATCH",
        [VARIABLE_FORK] = "COMMFAULT_FORK",       [VARIABLE_VALGRIND] = "COMMFAULT_VALGRIND",
        [VARIABLE_HOST] = "COMMFAULT_HOST",       [VARIABLE_STEP] = "COMMFAULT_STEP",
        [VARIABLE_BRIEF] = "COMMFAULT_BRIEF",     [VARIABLE_CASE] = "COMMFAULT_CASE",
        [VARIABLE_NAME] = "COMMFAULT_NAME",       [VARIABLE_JOB] = "OMPI_COMMFAULT_JOB",
        [VARIABLE_BREAK] = "COMMFAULT_BREAK",     [VARIABLE_JUDGE] = "COMMFAULT_JUDGE",
        [VARIABLE_TEST] = "COMMFAULT_TEST",       [VARIABLE_CTEST] = "COMMFAULT_CTEST",
        [VARIABLE_PROBES] = "COMMFAULT_PROBES",
    };

    return names[variable];
}

/* NULL when it is not set. */
static inline const char *variable_value(enum variable variable)
{
    return getenv(variable_name(variable));
}
