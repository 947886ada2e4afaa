/* Births and deaths. These take the guard themselves. */
#pragma once

#include "preload/ompi/layout.h"

void object_born(enum object_class class, void *address);

/* Runs the real destructor in between, outside the guard. */
void object_dying(void *address, object_hook *destructor);
