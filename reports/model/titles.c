#include "reports/model/titles.h"

#include "reports/model/frames.h"

static const char *predicate(const Finding *finding)
{
    const char *class = finding->class ? finding->class : "heap block";
    bool is_own = finding->owner == OWNER_APPLICATION;

    switch (finding->kind) {
    case KIND_LEAK:
        if (is_own && finding->holders->len > 0)
            return text_printf("%s freed but kept alive, from", class);
        return text_printf(is_own ? "%s never freed by the program, from" : "%s lost in", class);
    case KIND_REF_LEAK:
        return text_printf(is_own ? "%s handle never freed by the program, from"
                                  : "%s retained once too often in",
                           class);
    case KIND_OVER_RELEASE:
        return text_printf("%s released once too often in", class);
    case KIND_USE_AFTER_FREE:
        if (finding_blame(finding) && finding_blame(finding)->mistake == MISTAKE_AFTER_FINALIZE)
            return text_printf("%s used after MPI_Finalize in", class);
        return text_printf("%s used after its release in", class);
    case KIND_SWALLOWED_ERROR:
        return is_own ? "error ignored by the program, from" : "failure reported as success by";
    case KIND_BAD_ERROR_RETURN:
        return finding->class ? "unusable handle left by" : "error reported wrongly by";
    case KIND_WRONG_RESULT:
        return "wrong answer from";
    case KIND_HEAP_LEAK:
        return "heap block lost in";
    case KIND_MEMORY_ERROR:
        return "invalid access in";
    case KIND_CRASH:
        return "signal in or after";
    default:
        return "no progress in or after";
    }
}

const char *finding_title(const Finding *finding)
{
    if (finding->kind == KIND_HEAP_LEAK && finding->owner == OWNER_APPLICATION)
        return text_of("heap-leak: heap block lost by the program after the fault");
    if (finding->kind == KIND_WRONG_RESULT && finding->owner == OWNER_APPLICATION)
        return text_printf("wrong-result: %s",
                           finding->detail ? finding->detail : "a check failed");
    return text_printf("%s: %s %s", kind_names[finding->kind], predicate(finding),
                       finding->call ? finding->call : "an unknown call");
}

const char *warning_title(const Finding *warning)
{
    const char *class = warning->class ? warning->class : "object";
    const char *call = warning->call ? warning->call : "Open MPI";

    if (warning->kind == KIND_SWALLOWED_ERROR)
        return text_printf("%s ignores the error from %s",
                           first_function_name(warning->stack) ?: "the program", call);
    if (warning->holders->len > 0)
        return text_printf("%s from %s may be kept alive by a send", class, call);
    return text_printf("%ss from %s pile up until MPI_Finalize", class, call);
}

/* A C++ function's parameters would make the sentence too long. */
static const char *blamed_function(const Blame *blame, const Finding *finding)
{
    const Frame *frame = frame_at(blame->stack, 0);
    const char *name = first_function_name(blame->stack);

    if (!frame)
        return finding->call ? finding->call : "Open MPI";
    if (!frame->function)
        return name ? text_printf("A function under %s", name)
                    : text_printf("A function in %s", base_name(frame->module));
    const char *parameters = strrchr(name, '(');
    return parameters && parameters != name ? text_printf("%.*s", (int)(parameters - name), name)
                                            : name;
}

/* Names the library that has made the handle, unless that is the blamed code or Python's binding.
 */
static const char *foreign_maker(const Blame *blame, const Finding *finding)
{
    const Frame *maker = frame_at(finding->stack, 0);
    const Frame *blamed = frame_at(blame->stack, 0);

    if (!maker || !blamed || !maker->module || maker->origin != ORIGIN_LIBRARY ||
        maker->module == blamed->module || maker->is_runtime || strstr(maker->module, "/mpi4py/"))
        return "";
    return text_printf(" in %s", base_name(maker->module));
}

static const char *not_freed(const Blame *blame, const Finding *finding, const char *class,
                             const char *call)
{
    if (finding->owner == OWNER_APPLICATION && finding->kind == KIND_HEAP_LEAK)
        return "loses a heap block";
    if (finding->owner == OWNER_APPLICATION)
        return text_printf("%s the %s from %s%s", blame->is_on_error_path ? "loses" : "never frees",
                           class, call, foreign_maker(blame, finding));
    return text_printf(blame->is_on_error_path ? "returns without freeing the new %s"
                                               : "never frees the %s that it makes",
                       class);
}

static const char *broken_promise(enum mistake mistake, const char *class)
{
    switch (mistake) {
    case MISTAKE_FOREIGN_CODE:
        return "returns a code that is not MPI's";
    case MISTAKE_HANDLER_SKIPPED:
        return "does not run the error handler";
    case MISTAKE_HANDLER_REPEATED:
        return "runs the error handler more than once";
    case MISTAKE_HANDLE_LEFT:
        return text_printf("leaves an unusable %s in the output handle", class);
    case MISTAKE_NO_RECOVERY:
        return "makes later calls fail";
    default:
        return NULL;
    }
}

static const char *wrongdoing(const Blame *blame, const Finding *finding)
{
    const char *class = finding->class ? finding->class : "heap block";
    const char *call = finding->call ? finding->call : "another call";

    switch (blame->mistake) {
    case MISTAKE_NOT_FREED:
        return not_freed(blame, finding, class, call);
    case MISTAKE_ITEM_NOT_RETURNED:
        return "takes items from a free list that never gets them back";
    case MISTAKE_HOLDER_RELEASED:
        return "releases an intercommunicator without its local communicator";
    case MISTAKE_PARTS_NOT_FREED:
        return "releases a communicator without its attributes";
    case MISTAKE_KEPT_BY_DESTRUCTOR:
        return text_printf("does not release the %s that the dying object holds", class);
    case MISTAKE_EXTRA_RETAIN:
        return text_printf("retains the %s, and nothing releases that reference", class);
    case MISTAKE_RETAIN_NOT_RELEASED:
        return text_printf("takes a reference to the %s that %s does not release", class, call);
    case MISTAKE_EXTRA_RELEASE:
        return finding_is_of_null(finding) ? "frees MPI_COMM_NULL"
                                           : text_printf("releases the %s once too often", class);
    case MISTAKE_RELEASE_NOT_RETAINED:
        return text_printf("releases a reference to the %s that %s did not take", class, call);
    case MISTAKE_NULL_LEFT_TO_CALLERS:
        return "frees the communicator, so that its callers free MPI_COMM_NULL";
    case MISTAKE_FREED_WHILE_HELD:
        return text_printf("frees a %s that another still points to", class);
    case MISTAKE_FREED_EARLY:
        return text_printf("frees a %s too early", class);
    case MISTAKE_USED_WHEN_DEAD:
        return text_printf("%s a dead %s",
                           finding->kind == KIND_MEMORY_ERROR ? "uses" : "frees or uses", class);
    case MISTAKE_ERROR_DROPPED:
        return "drops the error and reports success";
    case MISTAKE_ERROR_IGNORED:
        return text_printf("ignores the error from %s", call);
    case MISTAKE_CRASH:
        return "crashes";
    case MISTAKE_LATER_CRASH:
        return blame->damage ? text_printf("causes a later crash (%s)", blame->damage)
                             : "causes a later crash";
    case MISTAKE_ENDS_PROCESS:
        return "ends the process instead of returning the error";
    case MISTAKE_HANG:
        return "waits for ever";
    case MISTAKE_WRONG_ANSWER:
        return text_printf("makes %s give a wrong answer", call);
    case MISTAKE_FAILED_CHECK:
        return text_printf("fails its own check%s%s", finding->detail ? ": " : "",
                           finding->detail ? finding->detail : "");
    case MISTAKE_KEEPS_ALIVE:
        return "leaves a request or a message pending, which keeps a freed communicator alive";
    case MISTAKE_AFTER_FINALIZE:
        return text_printf("passes the %s to %s after MPI_Finalize", class, call);
    default:
        return broken_promise(blame->mistake, class);
    }
}

const char *blame_title(const Blame *blame, const Finding *finding, const char *failure)
{
    const char *deed = wrongdoing(blame, finding);

    if (!deed)
        return text_printf("%s %s", predicate(finding),
                           finding->call ? finding->call : "an unknown call");
    if (!blame->is_on_error_path || blame->mistake == MISTAKE_WRONG_ANSWER ||
        blame->mistake == MISTAKE_FAILED_CHECK || blame->mistake == MISTAKE_ERROR_IGNORED)
        return text_printf("%s %s", blamed_function(blame, finding), deed);
    return text_printf("%s %s after %s fails", blamed_function(blame, finding), deed,
                       failure ? failure : "the call");
}

const char *ending_sentence(const Ending *ending)
{
    const Frame *frame =
        first_script_frame(ending->stack) ?: first_frame_outside_mpi(ending->stack);
    const char *place =
        frame && !frame_is_in_workload(frame) ? text_printf(" at %s", frame_text(frame)) : "";

    switch (ending->how) {
    case HOW_SIGNAL:
        return text_printf("A rank crashed%s%s%s: %s.", ending->call ? " in " : "",
                           ending->call ?: "", place, ending->signal ?: "a signal");
    case HOW_MPI_ERROR:
        return text_printf("%s failed%s%s%s, and Open MPI ended the job.", ending->call ?: "A call",
                           ending->error ? " with " : "", ending->error ?: "", place);
    case HOW_ABORT:
        return text_printf("The program called MPI_Abort%s.", place);
    case HOW_HANG:
        return text_of("The ranks waited for ever, and the job was stopped.");
    case HOW_TIMEOUT:
        return text_of("The job was stopped at its timeout.");
    default:
        return text_printf("%s exited with status %" G_GINT64_FORMAT "%s%s.",
                           frame ? "A rank" : "The job", ending->status, place,
                           frame ? ", without MPI_Finalize" : "");
    }
}
