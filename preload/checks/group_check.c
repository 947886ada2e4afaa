#include "preload/checks/group_check.h"

#include <stdio.h>

#include "preload/base/ledger_writer.h"
#include "preload/model/objects.h"
#include "preload/ompi/constants.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/stacks.h"

/* An answer, as text for people and as a hash that covers what the text has no room for. */
struct answer {
    char text[200];
    size_t length;
    uint64_t hash;
};

static void append(struct answer *answer, const char *word, uint64_t value)
{
    answer->hash = (answer->hash + value + 1) * 0x9e3779b97f4a7c15U;
    if (answer->length < sizeof answer->text)
        answer->length +=
            (size_t)snprintf(answer->text + answer->length, sizeof answer->text - answer->length,
                             "%s%s", answer->length ? ", " : "", word);
}

static void append_rank(struct answer *answer, int rank)
{
    char number[16];

    snprintf(number, sizeof number, "%d", rank);
    append(answer, rank == MPI_UNDEFINED ? "MPI_UNDEFINED" : number, (uint64_t)rank);
}

static void append_process(struct answer *answer, struct proc_name name)
{
    char word[32];

    snprintf(word, sizeof word, "process %u", name.rank);
    append(answer, word, (uint64_t)name.job << 32 | name.rank);
}

static void append_comparison(struct answer *answer, int result)
{
    append(answer, comparison_name((unsigned)result), (uint64_t)result);
}

static int rank_of(struct proc_name name, const void *group)
{
    for (int rank = 0, size = live_group_size(group); rank < size; rank++) {
        struct proc_name member = layout_member_name(group, rank);
        if (member.job == name.job && member.rank == name.rank)
            return rank;
    }
    return MPI_UNDEFINED;
}

static void translate(void *const *arguments, struct answer *expected, struct answer *actual)
{
    const int *ranks = arguments[2];
    const int *results = arguments[4];

    for (int index = 0; index < integer_argument(arguments[1]); index++) {
        append_rank(expected,
                    ranks[index] == MPI_PROC_NULL
                        ? MPI_PROC_NULL
                        : rank_of(layout_member_name(arguments[0], ranks[index]), arguments[3]));
        append_rank(actual, results[index]);
    }
}

static int compare(const void *first, const void *second)
{
    int size = live_group_size(first);
    int result = size == live_group_size(second) ? MPI_IDENT : MPI_UNEQUAL;

    for (int rank = 0; rank < size && result != MPI_UNEQUAL; rank++) {
        int other_rank = rank_of(layout_member_name(first, rank), second);
        if (other_rank != rank)
            result = other_rank == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    return result;
}

/* The members of `group` that are, or are not, in `other`. */
static void append_members(struct answer *answer, const void *group, const void *other, bool shared)
{
    for (int rank = 0, size = live_group_size(group); rank < size; rank++) {
        struct proc_name name = layout_member_name(group, rank);
        if ((rank_of(name, other) != MPI_UNDEFINED) == shared)
            append_process(answer, name);
    }
}

void group_check(const struct call_spec *spec, void *const *arguments)
{
    struct answer expected = {.text = "no process"};
    struct answer actual = expected;

    switch (call_id(spec)) {
    case CALL_MPI_Group_translate_ranks:
        translate(arguments, &expected, &actual);
        break;
    case CALL_MPI_Group_compare:
        append_comparison(&expected, compare(arguments[0], arguments[1]));
        append_comparison(&actual, *(const int *)arguments[2]);
        break;
    case CALL_MPI_Group_union:
        append_members(&expected, arguments[0], NULL, false);
        append_members(&expected, arguments[1], arguments[0], false);
        append_members(&actual, *(void *const *)arguments[2], NULL, false);
        break;
    case CALL_MPI_Group_intersection:
    case CALL_MPI_Group_difference:
        append_members(&expected, arguments[0], arguments[1],
                       call_id(spec) == CALL_MPI_Group_intersection);
        append_members(&actual, *(void *const *)arguments[2], NULL, false);
        break;
    default:
        return;
    }
    if (expected.hash != actual.hash)
        ledger_add_event(RECORD_WRONG_RESULT,
                         &(struct ledger_event){.kind = CLASS_GROUP,
                                                .call = ledger_call_name(spec),
                                                .stack = stack_capture()->slot,
                                                .wrong = {ledger_add_text(expected.text),
                                                          ledger_add_text(actual.text)}});
}
