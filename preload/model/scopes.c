#include "preload/model/scopes.h"

enum {
    LONGEST_NAME = 4095
};

static struct scope *open_scopes;

const struct scope *scope_innermost(void)
{
    return open_scopes;
}

static void record_innermost(void)
{
    struct scope *scope = open_scopes;
    struct ledger_event record = {.serial = ++ledger.header->serial};

    if (scope && scope->name) {
        scope->name_slot = scope->name_slot ? scope->name_slot : ledger_add_text(scope->name);
        record.scope.name = scope->name_slot;
        record.scope.is_test = scope->is_test;
    }
    ledger_add_event(RECORD_SCOPE, &record);
}

void scopes_start(void)
{
    if (open_scopes)
        record_innermost();
}

void scope_open(const char *name, bool is_test, unsigned rule_count)
{
    struct scope *scope = arena_alloc(sizeof *scope);
    size_t length = name ? strnlen(name, LONGEST_NAME) : 0;

    *scope = (struct scope){name ? memcpy(arena_alloc(length + 1), name, length) : NULL, is_test,
                            rule_count};
    LL_PREPEND(open_scopes, scope);
    if (!shim.is_on)
        return;
    record_innermost();
    scope->first_serial = ledger.header->serial;
}

void scope_close(void)
{
    struct scope *scope = open_scopes;

    LL_DELETE(open_scopes, scope);
    if (scope->name)
        arena_free(scope->name, strlen(scope->name) + 1);
    arena_free(scope, sizeof *scope);
    if (shim.is_on)
        record_innermost();
}

static bool may_become_finding(const struct ledger_event *record)
{
    return record->type == RECORD_MISUSE || record->type == RECORD_FAULT ||
           record->type == RECORD_FAILED_CHECK || record->type == RECORD_INJECTION ||
           (record->type == RECORD_IMBALANCE && record->imbalance.excess < 0);
}

struct scope_contents scope_contents(void)
{
    struct scope_contents contents = {0};

    for (uint32_t slot = LEDGER_FIRST_SLOT; shim.is_on && slot < ledger.header->slots; slot++) {
        if (*ledger_stamp(slot) < open_scopes->first_serial) {
            slot |= LEDGER_STAMPED_SLOTS - 1;
            continue;
        }
        const struct ledger_event *record = ledger_event(slot);
        bool is_handle = (record->type == RECORD_OBJECT && program_must_free(record, record)) ||
                         (record->type == RECORD_HANDLE &&
                          program_must_free(record, ledger_event(record->target)));
        if ((is_handle || may_become_finding(record)) &&
            record->serial >= open_scopes->first_serial) {
            contents.handles += is_handle;
            contents.has_evidence = true;
        }
    }
    return contents;
}
