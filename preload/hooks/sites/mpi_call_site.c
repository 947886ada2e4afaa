#include "preload/hooks/sites/mpi_call_site.h"

#include "common/ompi_facts.h"
#include "preload/base/lock.h"
#include "preload/faults/faults.h"
#include "preload/hooks/sites/real_functions.h"
#include "preload/loader/symbols.h"
#include "preload/model/handles.h"
#include "preload/model/requests.h"
#include "preload/ompi/constants.h"
#include "preload/ompi/functions.h"
#include "preload/ompi/symbol_names.h"
#include "preload/stacks/function_names.h"

static const void *null_file;
static const void *self_communicator;
static const void *default_communicator;
static const void *fatal_handler;

/* An object with an error handler, and that handler. */
struct error_target {
    void *object;
    enum object_class class;
    void *handler;
};

static struct error_target target_at(const void *address)
{
    const struct object *object = object_find(CLASS_NONE, address);
    struct field fields[MAX_FIELDS];

    if (!object || !object_is_readable(object) || !errhandler_type_for(object_class(object)))
        return (struct error_target){0};
    for (size_t count = layout_fields(object_class(object), address, fields); count-- > 0;) {
        if (object_find_exact(CLASS_ERRHANDLER, fields[count].value))
            return (struct error_target){(void *)address, object_class(object),
                                         fields[count].value};
    }
    return (struct error_target){0};
}

static size_t count_requests(const struct call_spec *spec, void *const *arguments)
{
    int count = spec->input == NO ? 1 : integer_argument(arguments[spec->input]);

    return spec->role == ROLE_COMPLETES && arguments[spec->handle] && count > 0 ? (size_t)count : 0;
}

/* A message points at one communicator, the one on which it has arrived. */
static struct error_target target_of_message(void *const *message)
{
    size_t words = message ? layout_class_of(message)->size / sizeof *message : 0;

    for (size_t index = 0; index < words; index++) {
        if (object_find_exact(CLASS_COMMUNICATOR, message[index]))
            return target_at(message[index]);
    }
    return (struct error_target){0};
}

/* For the calls whose errors do not go to the handler of an argument. */
static struct error_target special_target(const struct call_spec *spec, void *const *arguments)
{
    if (spec->traits & RECEIVES_MESSAGE && arguments[spec->input])
        return target_of_message(handle_in(CLASS_MESSAGE, arguments[spec->input]));
    switch (call_id(spec)) {
    case CALL_MPI_File_open:
    case CALL_MPI_File_delete:
        return target_at(null_file);
    case CALL_MPI_Comm_join:
        return target_at(self_communicator);
    case CALL_MPI_Comm_create_from_group:
    case CALL_MPI_Intercomm_create_from_groups:
        return (struct error_target){(void *)layout_null_communicator(), CLASS_COMMUNICATOR,
                                     arguments[strchr(spec->types, 'e') - spec->types]};
    default:
        return (struct error_target){0};
    }
}

/* MPI raises an error on the object that the call works on, and on a default if there is none. */
static struct error_target find_target(const struct call_spec *spec, void *const *arguments)
{
    struct error_target target = special_target(spec, arguments);

    if (spec->role == ROLE_FREES && errhandler_type_for(spec->class))
        target = target_at(handle_to_free(spec, arguments));
    for (size_t index = 0; !target.object && spec->types[index]; index++) {
        if (errhandler_type_for(class_of_letter(spec->types[index])))
            target = target_at(arguments[index]);
    }
    for (size_t index = 0; !target.object && index < count_requests(spec, arguments); index++) {
        const void *request = ((void *const *)arguments[spec->handle])[index];
        if (request_held(request))
            target = target_at(layout_request_communicator(request));
    }
    return target.object ? target : target_at(default_communicator);
}

/* The program is not to blame for a handle that it was kept from freeing. */
static void note_refusal(const struct call_spec *spec, void *const *arguments)
{
    struct object *freed =
        spec->role == ROLE_FREES ? object_find(spec->class, handle_to_free(spec, arguments)) : NULL;

    if (freed)
        freed->record->flags |= FLAG_EXCUSED;
    for (size_t index = 0; index < count_requests(spec, arguments); index++) {
        struct object *request = request_held(((void *const *)arguments[spec->handle])[index]);
        if (request)
            request->record->flags |= FLAG_EXCUSED;
    }
}

/* A binding also makes calls of its own, and does not check those. Its functions are named after
 * the call that they stand for, as ompi_comm_dup_f is. */
static bool is_made_by_program(const struct call_spec *spec)
{
    const struct stack *stack = stack_capture();
    unsigned index = 0;

    while (index + 1 < stack->depth && address_is_in_shim(stack->addresses[index]))
        index++;
    const struct module *module = index < stack->depth ? module_at(stack->addresses[index]) : NULL;
    const char *binding = module && module->role == MODULE_BINDING
                              ? function_name(module, stack->addresses[index])
                              : NULL;
    return !stack->called_by_mpi && (!binding || strcasestr(binding, strchr(spec->name, '_')));
}

/* Returns the MPI error code to fail with, or 0. */
static int visit(const struct call_spec *spec, const struct error_target *target)
{
    const struct active_call *call = innermost_call();

    if (!is_made_by_program(spec))
        return 0;
    struct creation owner = {spec,
                             call && call->spec == spec ? call->serial : ++ledger.header->serial};
    int error = fault_at_visit(&(struct visit){
        SITE_MPI_CALL, &owner, .is_fatal = target->handler && target->handler == fatal_handler});
    /* This is the code that Open MPI gives for most errors of its own. */
    error = error < 0 ? OMPI_MPI_ERR_INTERN : error;
    if (error)
        faults_record_result(owner.serial, error);
    return error;
}

static int fail_if_due(const struct call_spec *spec, void *const *arguments)
{
    if (!shim.is_on || shim.phase == PHASE_FINALIZED || !faults_need_visits(SITE_MPI_CALL))
        return 0;
    lock_acquire();
    struct error_target target = find_target(spec, arguments);
    int error = visit(spec, &target);
    if (error)
        note_refusal(spec, arguments);
    lock_release();
    if (!error)
        return 0;
    return ompi_errhandler_invoke(target.handler, target.object,
                                  (void *)(uintptr_t)errhandler_type_for(target.class), error,
                                  spec->name);
}

void mpi_call_site_start(void)
{
    if (!faults_need_visits(SITE_MPI_CALL))
        return;
    null_file = symbol_variable(NULL_FILE_SYMBOL);
    self_communicator = symbol_variable(SELF_COMMUNICATOR_SYMBOL);
    fatal_handler = symbol_variable(FATAL_HANDLER_SYMBOL);
    default_communicator = layout_default_error_communicator();
    real_functions_divert(fail_if_due);
}
