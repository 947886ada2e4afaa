/* A hardware watchpoint that raises SIGTRAP after each write to a reference count. */
#pragma once

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    WATCHPOINT_SLOTS = 4
};

/* Returns a descriptor that ends the watch when it is closed, or -1. Other processors than x86-64
 * trap before the write, when the count has not changed yet. */
static inline int watchpoint_open(const int32_t *count)
{
#ifdef __x86_64__
    /* These flags came with Linux 5.13, and older headers have no names for them. */
    const uint64_t inherit_thread = 1ULL << 35;
    const uint64_t remove_on_exec = 1ULL << 36;
    const uint64_t sigtrap = 1ULL << 37;
    struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                         .size = sizeof attributes,
                                         .bp_type = HW_BREAKPOINT_W,
                                         .bp_addr = (uintptr_t)count,
                                         .bp_len = HW_BREAKPOINT_LEN_4,
                                         .sample_period = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .inherit = 1};
    char *place = (char *)&attributes + offsetof(struct perf_event_attr, read_format) +
                  sizeof attributes.read_format;
    uint64_t flags;

    memcpy(&flags, place, sizeof flags);
    flags |= inherit_thread | remove_on_exec | sigtrap;
    memcpy(place, &flags, sizeof flags);
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
#else
    (void)count;
    return -1;
#endif
}
