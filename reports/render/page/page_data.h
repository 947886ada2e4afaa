/* The data that the HTML page's script reads: the report, with the wording that the other formats
 * use too. */
#pragma once

#include "reports/render/render.h"

json_t *page_data(const Report *report, const struct render_options *options);
