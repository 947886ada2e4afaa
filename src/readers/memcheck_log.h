/* Reads the XML log that Valgrind's Memcheck wrote for one rank. */
#pragma once

#include "src/readers/ledger_reader.h"

/* The label of the stack at which the block concerned had been freed. */
#define MEMCHECK_FREED_LABEL "first freed at"

struct memcheck_error {
    const char *kind; /* Memcheck's name for it, such as InvalidRead */
    const char *what;
    guint64 bytes;
    guint64 blocks;
    GPtrArray *stacks;   /* of LabelledStack; the first is the error's own, and is always there */
    const char *call;    /* the outermost wrapped MPI call on that stack, or NULL */
    bool is_in_handler;  /* that stack runs through an error handler */
    bool is_after_fault; /* a fault had already fired on this rank */
    bool is_added;       /* it is from the list of the blocks that were lost since that fault */
};

typedef void memcheck_visitor(const struct memcheck_error *error, void *context);

/* Visits each error that came before Open MPI's teardown. Returns false and sets the error if the
 * ledger's rank has no readable log in the folder. */
bool memcheck_log_read(const Ledger *ledger, const char *folder, memcheck_visitor *visit,
                       void *context, GError **error);
