/* Births and deaths. These take the guard themselves. */
#pragma once

#include "preload/layout.h"

void tracker_birth(enum object_class class, void *address);

/* Runs the real destructor in between, outside the guard. */
void tracker_death(void *address, object_hook *destructor);
