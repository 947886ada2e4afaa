/* Works out a group operation's answer from process names, and records a difference. */
#pragma once

#include "inject/calls.h"

void group_check(const struct call_spec *spec, void *const *arguments);
