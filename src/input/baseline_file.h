/* Reads the small baseline that reports/compare/small_baseline.h writes. */
#pragma once

#include "reports/model/model.h"

/* Returns a report that has all that a comparison needs. */
Report *small_baseline_read(const json_t *json, GError **error);
