/* The number of elements in an array. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
