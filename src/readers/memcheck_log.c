#include "src/readers/memcheck_log.h"

#include <expat.h>

#include "common/ompi_facts.h"
#include "reports/model/frames.h"

struct reading {
    const Ledger *ledger;
    memcheck_visitor *visit;
    void *context;
    GString *text;
    struct memcheck_error error;
    const char *next_label; /* for the next stack */
    guint64 address;
    guint64 previous_address;
    const char *module;
    const char *function;
    bool is_after_fault;
    bool is_in_added_list;
    bool is_past_end;
};

static void add_frame(struct reading *reading)
{
    GPtrArray *stacks = reading->error.stacks;
    /* Valgrind repeats an address for each function inlined there. The symbolizer returns all of
     * those frames at once, so the repeats are skipped. */
    bool is_repeat = reading->address == reading->previous_address;

    reading->previous_address = reading->address;
    if (stacks->len == 0 || !reading->module)
        return;
    if (g_str_has_prefix(base_name(reading->module), "libcommfault.so")) {
        const char *call = reading->function ? strstr(reading->function, "MPI") : NULL;
        if (call && stacks->len == 1)
            reading->error.call = frame_function(&(Frame){.function = call});
        reading->error.is_in_handler |= frame_function(&(Frame){.function = reading->function}) ==
                                        intern(OMPI_ERROR_HANDLER_FUNCTION);
        return;
    }
    const GPtrArray *frames =
        ledger_frames_in(reading->ledger, reading->module, reading->address + 1);
    const LabelledStack *labelled = g_ptr_array_index(stacks, stacks->len - 1);
    if (frames && !is_repeat && !g_str_has_prefix(base_name(reading->module), "vgpreload_"))
        entity_append_all(labelled->stack, frames);
}

static void finish_error(struct reading *reading)
{
    reading->error.is_after_fault = reading->is_after_fault;
    reading->error.is_added = reading->is_in_added_list;
    if (reading->error.kind && !reading->is_past_end && reading->error.stacks->len > 0)
        reading->visit(&reading->error, reading->context);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct reading *reading = context;

    (void)attributes;
    g_string_truncate(reading->text, 0);
    if (g_str_equal(name, "error")) {
        g_ptr_array_set_size(reading->error.stacks, 0);
        reading->error = (struct memcheck_error){.stacks = reading->error.stacks};
        reading->next_label = NULL;
    } else if (g_str_equal(name, "stack")) {
        LabelledStack *labelled = entity_append_new(reading->error.stacks, &labelled_stack_schema);
        labelled->label = reading->next_label;
        reading->previous_address = 0;
    } else if (g_str_equal(name, "frame")) {
        reading->module = reading->function = NULL;
    }
}

static void end_element(void *context, const char *name)
{
    struct reading *reading = context;
    const char *text = reading->text->str;

    if (g_str_equal(name, "kind"))
        reading->error.kind = text_of(text);
    else if (g_str_equal(name, "what"))
        reading->error.what = text_of(text);
    else if (g_str_equal(name, "auxwhat")) /* use a fixed label: the text has a varying address */
        reading->next_label =
            text_of(strstr(text, "free'd") ? MEMCHECK_FREED_LABEL : "allocated at");
    else if (g_str_equal(name, "leakedbytes"))
        reading->error.bytes = g_ascii_strtoull(text, NULL, 10);
    else if (g_str_equal(name, "leakedblocks"))
        reading->error.blocks = g_ascii_strtoull(text, NULL, 10);
    else if (g_str_equal(name, "ip"))
        reading->address = g_ascii_strtoull(text, NULL, 16);
    else if (g_str_equal(name, "obj"))
        reading->module = intern(text);
    else if (g_str_equal(name, "fn"))
        reading->function = text_of(text);
    else if (g_str_equal(name, "frame"))
        add_frame(reading);
    else if (g_str_equal(name, "error"))
        finish_error(reading);
    else if (g_str_equal(name, "text")) {
        reading->is_after_fault |= g_str_has_prefix(text, MEMCHECK_FAULT_MARK);
        reading->is_in_added_list |= g_str_has_prefix(text, MEMCHECK_ADDED_MARK);
        reading->is_in_added_list &= !g_str_has_prefix(text, MEMCHECK_ALL_MARK);
        reading->is_past_end |= g_str_has_prefix(text, MEMCHECK_END_MARK);
    }
}

static void add_text(void *context, const char *text, int length)
{
    g_string_append_len(((struct reading *)context)->text, text, length);
}

bool memcheck_log_read(const Ledger *ledger, const char *folder, memcheck_visitor *visit,
                       void *context, GError **error)
{
    const char *host = ledger_text(ledger, ledger->header.host);
    g_autofree char *path =
        g_strdup_printf("%s/%d.%s" MEMCHECK_SUFFIX, folder, ledger->header.pid, host ? host : "");
    g_autofree char *log = NULL;
    gsize size;

    if (!g_file_get_contents(path, &log, &size, error)) {
        g_prefix_error(error, "Rank %d left no log of Valgrind's: ", ledger->header.rank);
        return false;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) stacks = entity_list_new();
    struct reading reading = {ledger, visit, context, text, .error.stacks = stacks};
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    /* The log is parsed as an unfinished document, because that of a killed rank just stops. */
    g_autofree char *valid =
        g_utf8_make_valid(log, (gssize)size); /* the job's arguments in it may not be UTF-8 */
    bool is_read = size > 0 && XML_Parse(parser, valid, (int)MIN(strlen(valid), G_MAXINT), false) ==
                                   XML_STATUS_OK;
    XML_ParserFree(parser);
    if (!is_read)
        give_up(error, "Valgrind's log %s is damaged", path);
    return is_read;
}
