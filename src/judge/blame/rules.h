/* The conditions and the places of the blame rules. blame.c has the table that pairs and orders
 * them. A place may be asked for only if its rule's condition holds. */
#pragma once

#include "src/judge/blame/suspect.h"
#include "src/judge/evidence/collector.h"

/* One finding of one rank, which a rule has to explain. */
struct symptom {
    const Ledger *ledger;
    const Observation *observation;
    const Finding *finding;
    const GPtrArray *neighbours; /* of Observation: all that this rank showed */
    FaultPath path;              /* the fault that may have led to it */
};

typedef bool rule_condition(const struct symptom *symptom);
typedef struct suspect rule_place(const struct symptom *symptom);

/* leak_rules.c */
rule_condition is_kept_by_request, program_saw_error, is_growing_list, was_retained_later,
    lost_parts_of_dead, lost_with_holder, was_lost_in_failed_call;
rule_place at_pending_request, at_programs_failed_call, at_programs_call, at_taker_of_item,
    at_release_without_parts, at_holders_release, at_failed_call, at_maker;

/* release_rules.c */
rule_condition was_used_after_finalize, error_path_released_first, step_left_null,
    null_release_was_seen, died_while_held, use_followed;
rule_place at_call_after_finalize, at_earlier_release, at_later_use, at_step_that_left_null,
    at_null_release, at_death, at_use_that_followed, at_programs_release;

/* count_rules.c */
rule_condition has_wrong_count, history_names_place;
rule_place at_unmatched_change, at_later_retain, at_call_with_wrong_count;

/* return_rules.c */
rule_condition handle_was_left, retry_has_failed, blocks_later_creation;
rule_place at_owner_of_handle, at_step_before_retry, at_waiter_for_step, at_mpi_function;

/* error_rules.c */
rule_condition ended_without_signal, follows_failed_mpi_call, used_failed_allocation,
    crashed_by_itself, error_was_dropped, crashed_in_clean_up, waits_outside_failed_call,
    waits_in_polling_loop;
rule_place at_dropped_error, at_ignoring_line, at_own_check, at_answering_function, at_ending_step,
    at_call_that_crashed, at_unchecked_allocation, at_crash, at_failed_step, at_programs_wait,
    at_last_to_get_error, at_polling_caller, at_waiting_function;
