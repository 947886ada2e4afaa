#include "src/engine/watch/rank_headers.h"

#include "src/readers/ledger_reader.h"

GArray *read_headers(const GPtrArray *ledger_paths)
{
    GArray *headers = g_array_new(false, false, sizeof(struct ledger_header));
    struct ledger_header header;

    EACH (const char *, path, ledger_paths) {
        if (ledger_peek(path, &header))
            g_array_append_val(headers, header);
    }
    return headers;
}

guint64 ranks_progress(const GArray *headers)
{
    guint64 progress = headers->len;

    /* The header's `progress` field is not used, because it also rises while a rank allocates
     * objects in a wait loop. */
    EACH_HEADER (header, headers)
        progress += header->serial + header->creation + header->state + header->call +
                    header->call_count + header->signal;
    return progress;
}
