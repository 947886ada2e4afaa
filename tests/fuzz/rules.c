#include <glib.h>

#include "inject/rule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct rule_set set;
    g_autofree char *text = g_strndup((const char *)data, size);
    bool is_accepted = rules_parse(&set, text ? text : "");

    g_assert(is_accepted == (set.message[0] == '\0'));
    return 0;
}
