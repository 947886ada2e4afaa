/* The shim's side of integrations/include/commfault.h, and of the pytest plugin. */
#include "integrations/include/commfault.h"
#include "preload/base/lock.h"
#include "preload/base/warn.h"
#include "preload/checks/snapshot.h"
#include "preload/faults/faults.h"
#include "preload/hooks/objects/heap_hooks.h"
#include "preload/hooks/process/lifecycle.h"
#include "preload/loader/symbols.h"
#include "preload/model/scopes.h"
#include "preload/stacks/stacks.h"

enum {
    LONGEST_MESSAGE = 1023
};

/* The last RECORD_FAILED_CHECK of this scope. A check in a loop must not grow the ledger. */
static uint32_t last_failed_check;

static int begin(const char *name, bool is_test)
{
    lock_acquire();
    scope_open(name, is_test, faults_rule_count());
    faults_keep_rules(faults_rule_count());
    last_failed_check = 0;
    lock_release();
    return 1;
}

static struct scope_contents end(void)
{
    struct scope_contents contents = {0};

    lock_acquire();
    if (scope_innermost()) {
        contents = scope_contents();
        faults_keep_rules(scope_innermost()->outer_rule_count);
        scope_close();
        last_failed_check = 0;
    }
    lock_release();
    if (shim.is_on)
        heap_hooks_choose();
    return contents;
}

/* These requests may come before the first MPI call, but not before MPI is loaded. */
static bool switch_on(const char *function)
{
    if (!shim.is_on && symbol_next("PMPI_Init"))
        lifecycle_first_call();
    if (!shim.is_on)
        shim_warn("%s has no effect, since this process's MPI is not observed", function);
    return shim.is_on;
}

static int inject(const char *rules)
{
    if (!switch_on("commfault_inject"))
        return -1;
    lock_acquire();
    const char *problem = faults_add_rules(rules);
    lock_release();
    if (problem) {
        shim_warn("commfault_inject: %s", problem);
        return -1;
    }
    lifecycle_apply_rules();
    return 1;
}

static int fail(const char *message)
{
    char shown[LONGEST_MESSAGE + 1] = "";

    if (!switch_on("commfault_fail"))
        return 0;
    strncpy(shown, message, LONGEST_MESSAGE);
    lock_acquire();
    struct ledger_event check = {
        .stack = stack_capture()->slot, .count = 1, .serial = ledger.header->serial};
    if (last_failed_check && ledger_event(last_failed_check)->stack == check.stack) {
        ledger_event(last_failed_check)->count +=
            ledger_event(last_failed_check)->count < INT32_MAX;
    } else {
        check.check.message = ledger_add_text(shown);
        last_failed_check = ledger_add_event(RECORD_FAILED_CHECK, &check);
    }
    lock_release();
    return 1;
}

int commfault_serve(int request, const char *text)
{
    switch (request) {
    case COMMFAULT_BEGIN:
        return begin(text, false);
    case COMMFAULT_INJECT:
        return inject(text ? text : "");
    case COMMFAULT_FAIL:
        return fail(text ? text : "");
    case COMMFAULT_END:
        return end().handles;
    default:
        return 0;
    }
}

/* The plugin calls the rest. It is installed with the shim, so they may change. */
EXPORT void commfault_begin_test(const char *name)
{
    begin(name, true);
}

/* Returns whether the test has left anything that may become a finding. */
EXPORT int commfault_end_test(void)
{
    return end().has_evidence;
}

EXPORT int commfault_snapshot(const char *path, const struct memory_range *roots, size_t count)
{
    lock_acquire();
    bool is_written = shim.is_on && snapshot_write(path, roots, count);
    lock_release();
    return is_written;
}
