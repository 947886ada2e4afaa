#include "src/judge/attendance.h"

#include "reports/describe.h"
#include "src/judge/collector.h"

struct place {
    const char *call;
    GPtrArray *stack;
    GArray *ranks;
};

static void place_free(void *data)
{
    struct place *place = data;

    g_ptr_array_unref(place->stack);
    g_array_unref(place->ranks);
    g_free(place);
}

Attendance *attendance_new(void)
{
    Attendance *attendance = g_new0(Attendance, 1);

    attendance->unfinished = g_array_new(false, false, sizeof(gint64));
    attendance->faults = g_hash_table_new(NULL, NULL);
    attendance->places = g_hash_table_new(NULL, NULL);
    attendance->place_list = g_ptr_array_new_with_free_func(place_free);
    return attendance;
}

void attendance_free(Attendance *attendance)
{
    g_array_unref(attendance->unfinished);
    g_hash_table_unref(attendance->faults);
    g_hash_table_unref(attendance->places);
    g_ptr_array_unref(attendance->place_list);
    g_free(attendance);
}

void attendance_note_problem(Attendance *attendance, const char *problem)
{
    if (!attendance->problem)
        attendance->problem = problem;
}

static void expect_rank(Attendance *attendance, gint64 rank)
{
    gint64 first = attendance->next_rank;

    if (rank < first)
        attendance_note_problem(attendance,
                                text_printf("Rank %" G_GINT64_FORMAT " has two ledgers.", rank));
    else if (rank == first + 1)
        attendance_note_problem(
            attendance, text_printf("The ledger of rank %" G_GINT64_FORMAT " is missing.", first));
    else if (rank > first)
        attendance_note_problem(attendance, text_printf("The ledgers of ranks %" G_GINT64_FORMAT
                                                        "-%" G_GINT64_FORMAT " are missing.",
                                                        first, rank - 1));
    attendance->next_rank = rank + 1;
}

void attendance_close(Attendance *attendance)
{
    if (attendance->job_size)
        expect_rank(attendance, attendance->job_size);
    attendance->job_size = attendance->next_rank = 0;
    ranks_normalize(attendance->unfinished);
}

static void add_faults(Attendance *attendance, const Ledger *ledger)
{
    attendance->fired_rules |= ledger->header.fired_rules;
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        /* A local step, such as an allocation, may be what all the others wait for. */
        void *key = GSIZE_TO_POINTER(fault->hit.creation);
        void *spared;
        if (!g_hash_table_lookup_extended(attendance->faults, key, NULL, &spared))
            spared = GUINT_TO_POINTER(key ? fault->hit.participants : ledger->header.size);
        g_hash_table_insert(attendance->faults, key,
                            GUINT_TO_POINTER(MAX(GPOINTER_TO_UINT(spared), 1) - 1));
        attendance->has_stuck_rank |= !fault_is_resolved(fault);
    }
}

bool fault_was_partial(const Attendance *attendance)
{
    GHashTableIter faults;

    g_hash_table_iter_init(&faults, attendance->faults);
    for (void *spared; g_hash_table_iter_next(&faults, NULL, &spared);) {
        if (spared)
            return true;
    }
    return attendance->fired_rules && attendance->has_spared_rank;
}

/* A waiting rank is somewhere in Open MPI's polling loop, and where exactly is chance. */
static guint first_steady_frame(const GPtrArray *stack)
{
    guint first = 0;

    EACH (const Frame *, frame, stack) {
        if (g_strcmp0(frame->function, "opal_progress") == 0)
            first = index_frame + 1;
    }
    for (guint index = first; index < stack->len; index++) {
        const Frame *frame = g_ptr_array_index(stack, index);
        if (frame->is_exported || frame->origin == ORIGIN_PROGRAM)
            return index;
    }
    return first;
}

static bool may_be_waiting(const char *call, const GPtrArray *stack)
{
    if (call)
        return !g_str_equal(call, "MPI_Finalize");
    EACH (const Frame *, frame, stack) {
        if (frame->origin == ORIGIN_MPI)
            return true;
    }
    return stack->len == 0;
}

static void add_place(Attendance *attendance, const Ledger *ledger)
{
    const GPtrArray *stack = ledger_stack(ledger, ledger->header.waiting_stack);
    const char *call = ledger_text(ledger, ledger->header.call);
    g_autoptr(GString) key = g_string_new(call);
    guint first = first_steady_frame(stack);
    gint64 rank = ledger->header.rank;

    for (guint index = first; index < stack->len; index++) {
        const Frame *frame = g_ptr_array_index(stack, index);
        if (frame->origin == ORIGIN_PROGRAM || frame->origin == ORIGIN_LIBRARY)
            g_string_append(key, frame_text(frame));
    }
    struct place *place = g_hash_table_lookup(attendance->places, text_of(key->str));
    if (!place) {
        place = g_new(struct place, 1);
        *place = (struct place){call, record_list_new(), g_array_new(false, false, sizeof rank)};
        for (guint index = first; index < stack->len; index++)
            g_ptr_array_add(place->stack, record_ref(g_ptr_array_index(stack, index)));
        g_hash_table_insert(attendance->places, (char *)text_of(key->str), place);
        g_ptr_array_add(attendance->place_list, place);
    }
    attendance->has_waiting_rank |= may_be_waiting(call, stack);
    g_array_append_val(place->ranks, rank);
    g_array_append_val(attendance->unfinished, rank);
}

void attendance_list_places(const Attendance *attendance, GPtrArray *stacks)
{
    EACH (const struct place *, place, attendance->place_list) {
        ranks_normalize(place->ranks);
        add_labelled_stack(stacks,
                           text_printf("%s, %s%s", ranks_text(place->ranks),
                                       place->call ? "in " : "standing at",
                                       place->call ? place->call : ""),
                           place->stack);
    }
}

void attendance_add(Attendance *attendance, const Ledger *ledger)
{
    const struct ledger_header *header = &ledger->header;
    const char *message = ledger_text(ledger, header->message);

    if (header->state == LEDGER_REFUSED)
        attendance_note_problem(
            attendance, text_printf("The shim switched itself off: %s.", message ? message : "?"));
    if (header->flags & LEDGER_INCOMPLETE)
        attendance_note_problem(attendance, text_printf("The ledger of rank %d is incomplete: the "
                                                        "disk or the memory was full.",
                                                        header->rank));
    if (!attendance->rules)
        attendance->rules = ledger_text(ledger, header->rules);
    attendance->has_spared_rank |= !header->fired_rules;
    if (header->rank < 0) {
        attendance->has_unstarted = attendance->has_waiting_rank = true;
        return;
    }
    if (header->job != attendance->job)
        attendance_close(attendance);
    attendance->job = header->job;
    attendance->job_size = MAX(attendance->job_size, header->size);
    attendance->rank_count = MAX(attendance->rank_count, header->size);
    expect_rank(attendance, header->rank);
    add_faults(attendance, ledger);
    attendance->has_crash |= header->signal != 0;
    attendance->has_exit |= ledger_shows_exit(ledger);
    if (header->state != LEDGER_FINALIZED)
        add_place(attendance, ledger);
}
