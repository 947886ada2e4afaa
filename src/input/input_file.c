#include "src/input/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inject/suggest.h"
#include "reports/compare/small_baseline.h"
#include "src/input/baseline_file.h"

#define MAX_REPORT_BYTES ((gsize)256 << 20)

GBytes *read_input_file(const char *path, gsize most, GError **error)
{
    g_autoptr(GByteArray) content = g_byte_array_new();
    guint8 piece[1 << 16];
    struct stat status;
    ssize_t size = -1;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_too_large = file >= 0 && fstat(file, &status) == 0 && (gsize)status.st_size > most;

    while (file >= 0 && !is_too_large && (size = read(file, piece, sizeof piece)) > 0)
        is_too_large = g_byte_array_append(content, piece, (guint)size)->len > most;
    if (is_too_large)
        refuse_input(error, "%s: larger than the limit of %zu MiB", path, most >> 20);
    else if (size < 0)
        refuse_input(error, "%s: %s", path, g_strerror(errno));
    if (file >= 0)
        close(file);
    return is_too_large || size < 0 ? NULL : g_byte_array_free_to_bytes(g_steal_pointer(&content));
}

int choose_word(const char *what, const char *word, const char *const *known, GError **error)
{
    g_autofree char *plain = g_strdelimit(g_strstrip(g_strdup(word)), "_", '-');
    struct suggestion suggestion = {.typed = plain};

    for (int index = 0; known[index]; index++) {
        g_autofree char *candidate = g_strdelimit(g_strdup(known[index]), "_", '-');
        if (g_ascii_strcasecmp(plain, candidate) == 0)
            return index;
    }
    for (int index = 0; known[index]; index++)
        suggestion_consider(&suggestion, known[index]);
    refuse_input(error, "unknown %s '%.60s'; %s", what, word, suggestion_advice(&suggestion));
    return -1;
}

Report *report_file_parse(const char *path, GBytes *bytes, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    gsize start = size >= 3 && memcmp(data, byte_order_mark, 3) == 0 ? 3 : 0;
    json_error_t problem;
    g_autoptr(json_t) json = json_loadb(data ? data + start : "", size - start, 0, &problem);

    if (!json) {
        refuse_input(error, "%s:%d: not a report in UTF-8 JSON: %s", path, problem.line,
                     problem.text);
        return NULL;
    }
    Report *report = json_object_get(json, SMALL_BASELINE_KEY) ? small_baseline_read(json, error)
                                                               : report_from_json(json, error);
    if (!report)
        g_prefix_error(error, "%s: ", path);
    return report;
}

Report *report_file_load(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = read_input_file(path, MAX_REPORT_BYTES, error);

    return bytes ? report_file_parse(path, bytes, error) : NULL;
}
