/* A hardware watchpoint that raises SIGTRAP after each write to a reference count. */
#pragma once

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    WATCHPOINT_SLOTS = 4
};

/* Returns a descriptor that ends the watch when it is closed, or -1 with errno set. */
static inline int watchpoint_open(const int32_t *count)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                         .size = sizeof attributes,
                                         .bp_type = HW_BREAKPOINT_W,
                                         .bp_addr = (uintptr_t)count,
                                         .bp_len = HW_BREAKPOINT_LEN_4,
                                         .sample_period = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .inherit = 1,
                                         .inherit_thread = 1,
                                         .remove_on_exec = 1,
                                         .sigtrap = 1};

    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
