/* A group's members by name, read without resolving a sentinel. */
#pragma once

#include "preload/layout.h"

/* Not under the guard. */
void members_start(void);

/* 0 for anything that is not a live group. */
int members_count(const void *group);

struct proc_name members_name(const void *group, int rank);
