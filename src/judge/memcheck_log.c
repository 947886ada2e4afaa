#include "src/judge/memcheck_log.h"

#include <expat.h>

#include "reports/describe.h"

struct memcheck_error {
    const char *kind;
    const char *what;
    guint64 bytes;
    guint64 blocks;
    GPtrArray *stacks;  /* labelled; the first is the error's own */
    const char *label;  /* of the next stack */
    const char *call;   /* the outermost wrapper on the first stack */
    bool is_in_handler; /* a fatal handler does not tidy up before it ends the job */
};

struct reading {
    const ObjectGraph *graph;
    Collector *findings;
    GString *text;
    struct memcheck_error error;
    guint64 address;
    guint64 previous_address;
    const char *module;
    const char *function;
    bool is_after_fault;
    bool is_past_end;
};

static void add_frame(struct reading *reading)
{
    GPtrArray *stacks = reading->error.stacks;
    bool is_repeat = reading->address == reading->previous_address; /* an inlined function */

    reading->previous_address = reading->address;
    if (stacks->len == 0 || !reading->module)
        return;
    if (g_str_has_prefix(base_name(reading->module), "libcommfault.so")) {
        const char *call = reading->function ? strstr(reading->function, "MPI") : NULL;
        if (call && stacks->len == 1)
            reading->error.call = text_of(call);
        reading->error.is_in_handler |= g_strcmp0(reading->function, "ompi_errhandler_invoke") == 0;
        return;
    }
    const GPtrArray *frames =
        ledger_frames_in(reading->graph->ledger, reading->module, reading->address + 1);
    const LabelledStack *labelled = g_ptr_array_index(stacks, stacks->len - 1);
    if (frames && !is_repeat && !g_str_has_prefix(base_name(reading->module), "vgpreload_"))
        record_append_all(labelled->stack, frames);
}

static bool call_was_failed(const Ledger *ledger, const char *call)
{
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        if (call && ledger_text(ledger, fault->call) == call)
            return true;
    }
    return false;
}

/* Such an object is already a leak of its own class. */
static bool is_tracked_object(const struct reading *reading)
{
    const struct memcheck_error *error = &reading->error;
    const Ledger *ledger = reading->graph->ledger;

    EACH_EVENT (object, ledger, RECORD_OBJECT) {
        if (object->kind != CLASS_GROUP && object_is_lost(reading->graph, object) &&
            ledger_text(ledger, object->call) == error->call && error->blocks &&
            error->bytes / error->blocks == object->object.extent)
            return true;
    }
    return false;
}

static bool is_ours(const struct reading *reading, bool is_leak)
{
    const struct memcheck_error *error = &reading->error;

    if (reading->is_past_end || error->stacks->len == 0)
        return false;
    if (is_leak)
        return !error->is_in_handler && call_was_failed(reading->graph->ledger, error->call) &&
               !is_tracked_object(reading);
    bool is_start = error->call && (g_str_has_prefix(error->call, "MPI_Init") ||
                                    g_str_equal(error->call, "MPI_Session_init"));
    return (g_str_has_prefix(error->kind, "Invalid") ||
            g_str_equal(error->kind, "MismatchedFree")) &&
           (reading->is_after_fault || (error->call && !is_start));
}

static void finish_error(const struct reading *reading)
{
    const struct memcheck_error *error = &reading->error;
    bool is_leak = g_strcmp0(error->kind, "Leak_DefinitelyLost") == 0;

    if (!error->kind || !is_ours(reading, is_leak))
        return;
    const LabelledStack *own = g_ptr_array_index(error->stacks, 0);
    Finding *finding =
        finding_new(reading->graph->ledger, is_leak ? KIND_HEAP_LEAK : KIND_MEMORY_ERROR, OWNER_MPI,
                    error->call, own->stack);
    finding->count = is_leak ? (gint64)CLAMP(error->blocks, 1, G_MAXINT32) : 1;
    finding->detail = is_leak ? text_printf("%s on the first of these ranks.",
                                            counted((gint64)error->bytes, "byte"))
                              : error->what;
    for (guint index = 1; index < error->stacks->len; index++)
        g_ptr_array_add(finding->other_stacks, record_ref(g_ptr_array_index(error->stacks, index)));
    collect(reading->findings, finding, error->kind);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct reading *reading = context;

    (void)attributes;
    g_string_truncate(reading->text, 0);
    if (g_str_equal(name, "error")) {
        g_ptr_array_set_size(reading->error.stacks, 0);
        reading->error = (struct memcheck_error){.stacks = reading->error.stacks};
    } else if (g_str_equal(name, "stack")) {
        LabelledStack *labelled = record_append_new(reading->error.stacks, &labelled_stack_shape);
        labelled->label = reading->error.label;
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
    else if (g_str_equal(name, "auxwhat")) /* its text has an address, which differs each run */
        reading->error.label = text_of(strstr(text, "free'd") ? "first freed at" : "allocated at");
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
        reading->is_past_end |= g_str_has_prefix(text, MEMCHECK_END_MARK);
    }
}

static void add_text(void *context, const char *text, int length)
{
    g_string_append_len(((struct reading *)context)->text, text, length);
}

bool find_memcheck_errors(const ObjectGraph *graph, const char *folder, Collector *findings,
                          GError **error)
{
    const char *host = ledger_text(graph->ledger, graph->ledger->header.host);
    g_autofree char *path = g_strdup_printf("%s/%d.%s" MEMCHECK_SUFFIX, folder,
                                            graph->ledger->header.pid, host ? host : "");
    g_autofree char *log = NULL;
    gsize size;

    if (!g_file_get_contents(path, &log, &size, error)) {
        g_prefix_error(error, "Rank %d left no log of Valgrind's: ", graph->ledger->header.rank);
        return false;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) stacks = record_list_new();
    struct reading reading = {graph, findings, text, .error.stacks = stacks};
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    /* Not final: the log of a rank that was killed just stops. */
    g_autofree char *valid =
        g_utf8_make_valid(log, (gssize)size); /* it quotes the job's arguments */
    bool is_read = size > 0 && XML_Parse(parser, valid, (int)MIN(strlen(valid), G_MAXINT), false) ==
                                   XML_STATUS_OK;
    XML_ParserFree(parser);
    if (!is_read)
        give_up(error, "Valgrind's log %s is damaged", path);
    return is_read;
}
