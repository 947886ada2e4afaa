/* The scopes that a program's tests open. Whatever has a serial number belongs to the scope that
 * was the innermost at the time. A scope may open before the shim is on. */
#pragma once

#include "preload/model/objects.h"

struct scope {
    char *name; /* NULL: what happens in it belongs to no scope */
    bool is_test;
    unsigned outer_rule_count; /* the rules that were in force when it opened */
    uint32_t name_slot;
    uint64_t first_serial;
    struct scope *next; /* the enclosing one */
};

/* NULL if none is open. */
const struct scope *scope_innermost(void);

void scope_open(const char *name, bool is_test, unsigned rule_count);
void scope_close(void);

/* For when the ledger has just been opened. */
void scopes_start(void);

struct scope_contents {
    int handles;       /* that the program got in it and still has */
    bool has_evidence; /* it has those, or other records that may become findings */
};

/* What the innermost scope has left so far. */
struct scope_contents scope_contents(void);
