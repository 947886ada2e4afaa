#include "reports/model/line_evidence.h"

#include "reports/model/frames.h"

enum {
    NEIGHBOURS = 3, /* on each side */
    HASH_DIGITS = 4,
    LONGEST_TEXT = 200,
};

#define NO_NEIGHBOUR "----"

static bool is_in_name(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

/* The function's name as its definition has it, without a class and parameters. */
static const char *short_name(const Frame *frame)
{
    const char *name = frame_function(frame) ?: "";
    const char *end = strrchr(name, '(') ?: name + strlen(name);
    const char *start = end;

    while (start > name && is_in_name(start[-1]))
        start--;
    return text_printf("%.*s", (int)(end - start), start);
}

static const char *find_word(const char *line, const char *from, const char *word)
{
    for (const char *at = from; *word && (at = strstr(at, word)); at++) {
        if ((at == line || !is_in_name(at[-1])) && !is_in_name(at[strlen(word)]))
            return at;
    }
    return NULL;
}

static char *normalized(const char *line, const char *function)
{
    GString *text = g_string_new(NULL);
    const char *name = find_word(line, line, function);

    for (const char *at = line; *at; at++) {
        if (at == name) {
            at += strlen(function) - 1;
            name = find_word(line, at + 1, function);
        } else if (!g_ascii_isspace(*at)) {
            g_string_append_c(text, *at);
        }
    }
    return g_string_free(text, false);
}

static const char *trimmed(const char *line)
{
    g_autofree char *copy = g_strndup(line + strspn(line, " \t"), LONGEST_TEXT);

    return text_of(g_strchomp(copy));
}

/* Comments and the preprocessor's lines come and go without changing the code. */
static bool is_code(const char *line)
{
    line += strspn(line, " \t\r");
    return *line && !strchr("#!", *line) && !g_str_has_prefix(line, "//") &&
           !g_str_has_prefix(line, "/*") &&
           !(*line == '*' && !is_in_name(line[1]) && line[1] != '(');
}

static void append_neighbours(GString *context, const GPtrArray *lines, gint64 number, int step,
                              const char *function)
{
    int found = 0;

    for (number += step; number >= 1 && number <= lines->len && found < NEIGHBOURS;
         number += step) {
        if (!is_code(lines->pdata[number - 1]))
            continue;
        g_autofree char *text = normalized(trimmed(lines->pdata[number - 1]), function);
        g_string_append_len(context, short_hash(text), HASH_DIGITS);
        found++;
    }
    for (; found < NEIGHBOURS; found++)
        g_string_append(context, NO_NEIGHBOUR);
}

static void take_evidence(Frame *frame, const GPtrArray *lines, const char *function)
{
    g_autoptr(GString) context = g_string_new(NULL);

    append_neighbours(context, lines, frame->line, -1, function);
    append_neighbours(context, lines, frame->line, 1, function);
    frame->text = trimmed(lines->pdata[frame->line - 1]);
    frame->context = text_of(context->str);
}

void frame_take_evidence(Frame *frame, const GPtrArray *lines)
{
    if (frame->line >= 1 && frame->line <= lines->len)
        take_evidence(frame, lines, short_name(frame));
}

bool frames_have_same_text(const Frame *one, const Frame *other)
{
    if (!one || !other || !one->text || !other->text)
        return false;
    g_autofree char *first = normalized(one->text, short_name(one));
    g_autofree char *second = normalized(other->text, short_name(other));
    return g_str_equal(first, second);
}

/* A near neighbour counts for more than a far one, and twice if it is as near as before. */
static int side_agreement(const char *earlier, const char *current)
{
    int agreement = 0;

    for (size_t before = 0; before < NEIGHBOURS; before++) {
        int best = 0;
        for (size_t now = 0; now < NEIGHBOURS; now++) {
            if (strncmp(earlier + before * HASH_DIGITS, current + now * HASH_DIGITS, HASH_DIGITS) ==
                0)
                best = MAX(best, before == now ? 2 : 1);
        }
        agreement += best * (int)(NEIGHBOURS - before);
    }
    return agreement;
}

int context_agreement(const Frame *earlier, const Frame *current)
{
    const size_t side = (size_t)NEIGHBOURS * HASH_DIGITS;

    if (strlen(earlier->context ?: "") != 2 * side || strlen(current->context ?: "") != 2 * side)
        return 0;
    return side_agreement(earlier->context, current->context) +
           side_agreement(earlier->context + side, current->context + side);
}

bool file_mentions_function(const GPtrArray *lines, const Frame *frame)
{
    const char *function = short_name(frame);

    EACH (const char *, line, lines) {
        if (is_code(line) && find_word(line, line, function))
            return true;
    }
    return false;
}

/* Whether a function's definition begins on this line, by the usual layout of each language. */
static bool is_heading(const char *line)
{
    static GRegex *heading;

    if (!heading)
        heading = g_regex_new(
            "^\\s*(def|async def|subroutine|function|program) |^[a-z_][^;]*\\([^;]*($|\\{)",
            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_match(heading, line, 0, NULL);
}

GPtrArray *lines_like(const GPtrArray *lines, const Frame *frame)
{
    const char *function = short_name(frame);
    g_autofree char *wanted = normalized(frame->text, function);
    GPtrArray *found = entity_list_new();
    bool is_inside = false;

    EACH (const char *, line, lines) {
        g_autofree char *shortened = g_strndup(line + strspn(line, " \t"), LONGEST_TEXT);
        g_autofree char *text = normalized(shortened, function);
        if (is_heading(line))
            is_inside = find_word(line, line, function) != NULL;
        if (!g_str_equal(text, wanted))
            continue;
        Frame *like = entity_append_new(found, &frame_schema);
        like->line = index_line + 1;
        like->function = is_inside ? frame->function : NULL;
        take_evidence(like, lines, function);
    }
    return found;
}
