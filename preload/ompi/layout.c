#include "preload/ompi/layout.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <valgrind/memcheck.h>

#include "common/ompi_facts.h"
#include "preload/base/state.h"
#include "preload/loader/symbols.h"

#define DEBUG_MAGIC 0xdeafbeeddeafbeedU

enum {
    WORD = sizeof(void *),
    PLAIN_HEADER_SIZE = 16,
    DEBUG_HEADER_SIZE = 40,
    GROUP_IS_DENSE = 0x4,
    REQUEST_INVALID = 0,
    REQUEST_INACTIVE = 1,
    REQUEST_ACTIVE = 2,
    REQUEST_STATE_OFFSET = 40, /* behind the type, the status and the completion word */
    REQUEST_ERROR_OFFSET = 16,
    REQUEST_COMPLETED = 1,
    PML_ADD_PROCS = 0,
    PML_ADD_COMM = 4,
    PML_IRECV_INIT = 6,         /* 5.0 has put revoke_comm in front of it */
    COMPONENT_NAME_OFFSET = 84, /* behind the names and versions of its project and framework */
};

/* The same from 3.1 to main, behind the object's header. */
struct group_body {
    int size;
    int my_rank;
    int fortran_index;
    void **procs;
    uint32_t flags;
    void *parent;
};

/* These fields are in this order in every version, though their offset varies. */
struct communicator_links {
    void *local_group;
    void *remote_group;
    void *local_communicator;
    void *attributes;
};

static struct {
    size_t header;
    size_t count;
    size_t list_item;
    size_t communicator_links;
    size_t communicator_errhandler;
    size_t window_group;
    size_t window_errhandler;
    size_t file_communicator;
    size_t file_errhandler;
    size_t topology_data;
    size_t request_state;
    size_t request_communicator;
} offsets;

static const bool *threads_run;
static const bool *is_thread_multiple;
static const bool *is_fault_tolerant;
static bool is_version_5_or_later;
static bool *skips_final_fence;
static const char *progress_start;
static size_t progress_size;
static uint32_t context_id_limit = UINT16_MAX;
static void **pml;
static const char *pml_component;
static const void *null_communicator;
static const void *null_info;
static const void *default_errhandler;
static const void *null_message;
static const void *null_request;
static const void *no_proc_message;
static int (*translate_ranks)(const void *from, int count, const int *ranks, const void *to,
                              int *results);
static const struct opal_class *topology_module_class;

/* The field may be uninitialised. The copy is marked as defined, because Memcheck would otherwise
 * track the undefined bits into the shim's tables. */
static void *word_at(const void *object, size_t offset)
{
    void *value;

    memcpy(&value, (const char *)object + offset, WORD);
    if (shim.under_valgrind)
        (void)VALGRIND_MAKE_MEM_DEFINED(&value, WORD);
    return value;
}

static int int_at(const void *object, size_t offset)
{
    return *(const int *)((const char *)object + offset);
}

int32_t *layout_count_address(const void *object)
{
    return (int32_t *)((const char *)object + offsets.count);
}

struct opal_class *layout_class_of(const void *object)
{
    return word_at(object, offsets.count - WORD);
}

void layout_revive(void *object, struct opal_class *class)
{
    if (offsets.header == DEBUG_HEADER_SIZE)
        *(uint64_t *)object = DEBUG_MAGIC;
    *(struct opal_class **)((char *)object + offsets.count - WORD) = class;
    *layout_count_address(object) = 1;
}

struct group_view layout_group(const void *group)
{
    const struct group_body *body = (const void *)((const char *)group + offsets.header);

    if (body->flags & GROUP_IS_DENSE)
        return (struct group_view){body->size, body->my_rank, body->procs, NULL};
    if (body->parent)
        return (struct group_view){body->size, body->my_rank, NULL, body->parent};
    return (struct group_view){0};
}

static const struct communicator_links *links_of(const void *communicator)
{
    return (const void *)((const char *)communicator + offsets.communicator_links);
}

static size_t communicator_fields(const void *communicator, struct field *fields)
{
    const struct communicator_links *links = links_of(communicator);
    size_t count = 0;

    fields[count++] = (struct field){links->local_group, CLASS_GROUP};
    fields[count++] = (struct field){links->remote_group, CLASS_GROUP};
    /* Open MPI initialises this field only in an intercommunicator. */
    if (links->remote_group && links->remote_group != links->local_group) {
        size_t local = offsetof(struct communicator_links, local_communicator);
        fields[count++] = (struct field){word_at(links, local), CLASS_COMMUNICATOR};
    }
    /* The topology pointer is one of the few words between the links and the error handler. Which
     * one depends on the version, so all of them are offered as candidates. */
    size_t at = offsets.communicator_links + sizeof *links;
    for (; at < offsets.communicator_errhandler; at += WORD)
        fields[count++] = (struct field){word_at(communicator, at), CLASS_TOPOLOGY};
    /* Until it has its groups, it may still have the constructor's handler, which is not retained.
     */
    if (links->remote_group || word_at(communicator, at) != default_errhandler)
        fields[count++] = (struct field){word_at(communicator, at), CLASS_ERRHANDLER};
    return count;
}

size_t layout_fields(enum object_class class, const void *object, struct field *fields)
{
    const struct opal_class *type = layout_class_of(object);

    switch (class) {
    case CLASS_COMMUNICATOR:
        return communicator_fields(object, fields);
    case CLASS_GROUP:
        fields[0] = (struct field){layout_group(object).parent, CLASS_GROUP};
        return 1;
    case CLASS_TOPOLOGY:
        while (type && type != topology_module_class)
            type = type->parent;
        if (type)
            fields[0] = (struct field){word_at(object, offsets.topology_data), CLASS_TOPOLOGY};
        return type ? 1 : 0;
    case CLASS_WINDOW:
        fields[0] = (struct field){word_at(object, offsets.window_group), CLASS_GROUP};
        fields[1] = (struct field){word_at(object, offsets.window_errhandler), CLASS_ERRHANDLER};
        return 2;
    case CLASS_FILE:
        fields[0] = (struct field){word_at(object, offsets.file_communicator), CLASS_COMMUNICATOR};
        fields[1] = (struct field){word_at(object, offsets.file_errhandler), CLASS_ERRHANDLER};
        return 2;
    case CLASS_SESSION: /* the handler is the second or third word from the end */
        for (size_t back = 2; back <= 3; back++)
            fields[back - 2] =
                (struct field){word_at(object, type->size - back * WORD), CLASS_ERRHANDLER};
        return 2;
    case CLASS_PEER:
        fields[0] = (struct field){word_at(object, offsets.header), CLASS_PROC};
        return 1;
    /* The proc follows a list item, even where the class does not name that as its parent. */
    case CLASS_CONTACT:
        fields[0] = (struct field){word_at(object, offsets.list_item), CLASS_PROC};
        return 1;
    default:
        return 0;
    }
}

struct proc_name layout_proc_name(const void *proc)
{
    uintptr_t bits = (uintptr_t)proc;

    if (layout_is_sentinel(proc))
        return (struct proc_name){(bits & 0xffff0000) | (bits >> 1 & 0x7fff), bits >> 32};
    return *(const struct proc_name *)((const char *)proc + offsets.list_item);
}

struct proc_name layout_member_name(const void *group, int rank)
{
    struct group_view view = layout_group(group);

    /* From a sparse group to its parent, Open MPI translates by arithmetic alone: it takes no lock
     * and resolves no sentinel. */
    while (view.parent && translate_ranks) {
        int own_rank = rank;
        translate_ranks(group, 1, &own_rank, view.parent, &rank);
        group = view.parent;
        view = layout_group(group);
    }
    if (!view.procs || rank < 0 || rank >= view.size || !view.procs[rank])
        return (struct proc_name){0};
    return layout_proc_name(view.procs[rank]);
}

void *layout_request_communicator(const void *request)
{
    if (int_at(request, offsets.request_state) == REQUEST_INVALID)
        return NULL;
    return word_at(request, offsets.request_communicator);
}

struct request_view layout_request(void *request)
{
    char *bytes = request;
    void **last_word = (void **)(bytes + offsets.request_communicator);

    return (struct request_view){
        int_at(request, offsets.request_state) != REQUEST_INVALID,
        word_at(request, offsets.request_state - WORD) == (void *)REQUEST_COMPLETED,
        (int *)(bytes + offsets.request_state - REQUEST_STATE_OFFSET + REQUEST_ERROR_OFFSET),
        (void *)(last_word - 2), (void *)(last_word - 4)};
}

const void *layout_null_communicator(void)
{
    return null_communicator;
}

const void *layout_default_error_communicator(void)
{
    const bool *is_like_mpi_3 = symbol_variable("ompi_mpi_compat_mpi3");

    return symbol_variable(is_like_mpi_3 && !*is_like_mpi_3 ? "ompi_mpi_comm_self"
                                                            : "ompi_mpi_comm_world");
}

bool layout_is_predefined_result(const void *handle)
{
    return handle && (handle == null_message || handle == no_proc_message || handle == null_info);
}

const void *layout_null_request(void)
{
    return null_request;
}

bool layout_threads_run(void)
{
    return threads_run && *threads_run;
}

bool layout_is_thread_multiple(void)
{
    return is_thread_multiple && *is_thread_multiple;
}

bool layout_is_fault_tolerant(void)
{
    return is_fault_tolerant && *is_fault_tolerant;
}

void **layout_add_procs_slot(void)
{
    return &pml[PML_ADD_PROCS];
}

void **layout_add_comm_slot(void)
{
    return &pml[PML_ADD_COMM];
}

void **layout_message_slots(void)
{
    return &pml[PML_IRECV_INIT + is_version_5_or_later];
}

/* The table follows the error handler, its type, and the PML's state; from 5.0 the MTL's too. */
void **layout_collectives(const void *communicator)
{
    void **table = word_at(communicator, offsets.communicator_errhandler +
                                             (size_t)(is_version_5_or_later ? 4 : 3) * WORD);

    return table && table[1] &&
                   class_descends_from(layout_class_of(table[1]), "mca_coll_base_module_t")
               ? table
               : NULL;
}

bool layout_has_agreements(void)
{
    return is_fault_tolerant != NULL;
}

bool layout_is_in_progress(const void *address)
{
    return (uintptr_t)address - (uintptr_t)progress_start <= progress_size;
}

/* The limit follows the PML's function pointers, whose number varies. It shares a word with the
 * highest tag, and that word is the first that is no address of code. */
static uint32_t find_context_id_limit(void)
{
    enum {
        MOST_FUNCTIONS = 32,
        LOWEST_TAG_LIMIT = 32767 /* that MPI allows */
    };

    for (size_t index = PML_ADD_COMM; index < MOST_FUNCTIONS; index++) {
        uint32_t highest_tag = (uint32_t)((uintptr_t)pml[index] >> 32);
        if (highest_tag >= LOWEST_TAG_LIMIT && !dladdr(pml[index], &(Dl_info){0}))
            return (uint32_t)(uintptr_t)pml[index];
    }
    return UINT16_MAX;
}

uint32_t layout_context_id_limit(void)
{
    return context_id_limit;
}

bool layout_pml_is_ob1(void)
{
    return pml_component && strcmp(pml_component + COMPONENT_NAME_OFFSET, "ob1") == 0;
}

void layout_skip_final_fence(void)
{
    if (skips_final_fence)
        *skips_final_fence = true;
}

static void find_progress(void)
{
    const ElfW(Sym) *symbol = NULL;

    progress_start = symbol_next(OMPI_PROGRESS_FUNCTION);
    if (dladdr1(progress_start, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        progress_size = symbol->st_size;
}

/* Under the standard ABI, handles and constants differ from those of Open MPI's own mpi.h. */
static bool has_standard_abi(void)
{
    int (*get_version)(int *, int *) = symbol_next_in_mpi("PMPI_Abi_get_version");
    int major = -1;

    if (get_version)
        get_version(&major, &(int){0});
    return major >= 0;
}

const char *layout_learn_before_start(void)
{
    const struct opal_class *object_class = symbol_variable("opal_object_t_class");

    null_communicator = symbol_variable("ompi_mpi_comm_null");
    pml = symbol_variable("mca_pml");
    if (!object_class || !null_communicator || !pml)
        return "this MPI library is not Open MPI";
    if (has_standard_abi())
        return "the standard ABI of libmpi_abi is not supported; link the program with libmpi";
    offsets.header = object_class->size;
    if (offsets.header != PLAIN_HEADER_SIZE && offsets.header != DEBUG_HEADER_SIZE)
        return "unknown layout: Open MPI's object header has an unexpected size";
    offsets.count = offsets.header == DEBUG_HEADER_SIZE ? 2 * WORD : WORD;
    null_info = symbol_variable("ompi_mpi_info_null");
    default_errhandler = symbol_variable("ompi_mpi_errors_are_fatal");
    null_request = symbol_variable("ompi_request_null");
    null_message = symbol_variable("ompi_message_null");
    no_proc_message = symbol_variable("ompi_message_no_proc");
    translate_ranks = symbol_next("ompi_group_translate_ranks");
    threads_run = symbol_variable("opal_uses_threads");
    is_thread_multiple = symbol_variable("ompi_mpi_thread_multiple");
    is_version_5_or_later = symbol_next_in_mpi("PMPI_Session_init") != NULL;
    if (is_version_5_or_later)
        is_fault_tolerant = symbol_variable("ompi_ftmpi_enabled");
    find_progress();
    return NULL;
}

/* Returns the offset at which the first predefined object points at the second, or 0. */
static size_t find_field(const char *object_name, const char *value_name)
{
    const void *object = symbol_variable(object_name);
    const void *value = symbol_variable(value_name);
    const struct opal_class *class = object ? layout_class_of(object) : NULL;

    for (size_t at = offsets.header; class && value && at < class->size; at += WORD) {
        if (word_at(object, at) == value)
            return at;
    }
    return 0;
}

static bool learn_links(void)
{
    offsets.communicator_links = find_field("ompi_mpi_comm_null", "ompi_mpi_group_null");
    offsets.communicator_errhandler = find_field("ompi_mpi_comm_null", "ompi_mpi_errors_are_fatal");
    offsets.window_group = find_field("ompi_mpi_win_null", "ompi_mpi_group_null");
    offsets.window_errhandler = find_field("ompi_mpi_win_null", "ompi_mpi_errors_are_fatal");
    offsets.file_communicator = find_field("ompi_mpi_file_null", "ompi_mpi_comm_null");
    offsets.file_errhandler = find_field("ompi_mpi_file_null", "ompi_mpi_errors_return");
    size_t words_between = (offsets.communicator_errhandler - offsets.communicator_links) / WORD;
    return offsets.communicator_links && words_between > 4 && words_between < MAX_FIELDS &&
           offsets.window_group && offsets.window_errhandler && offsets.file_communicator &&
           offsets.file_errhandler;
}

static bool learn_sizes(void)
{
    const struct opal_class *list_item = symbol_variable("opal_list_item_t_class");
    const struct opal_class *request = symbol_variable("ompi_request_t_class");
    const void *empty_request = symbol_variable("ompi_request_empty");

    topology_module_class = symbol_variable("mca_topo_base_module_t_class");
    skips_final_fence = symbol_variable("ompi_async_mpi_finalize");
    pml_component = symbol_variable("mca_pml_base_selected_component");
    if (!list_item || !request || !null_request || !empty_request || !topology_module_class)
        return false;
    offsets.list_item = list_item->size;
    offsets.topology_data = topology_module_class->size - WORD;
    offsets.request_state = request->parent->size + REQUEST_STATE_OFFSET;
    offsets.request_communicator = request->size - WORD;
    return int_at(null_request, offsets.request_state) == REQUEST_INACTIVE &&
           int_at(empty_request, offsets.request_state) == REQUEST_ACTIVE;
}

/* The size of the communicator's group, if that lists this process at the rank; otherwise 0. */
static int checked_size(const void *communicator, const void *me, uint32_t rank)
{
    const struct communicator_links *links = links_of(communicator);

    if (!links->local_group || links->local_group != links->remote_group ||
        layout_class_of(links->local_group) != symbol_variable("ompi_group_t_class"))
        return 0;
    struct group_view group = layout_group(links->local_group);
    bool lists_me = group.procs && group.my_rank == (int)rank && group.my_rank < group.size &&
                    group.procs[rank] == me;
    return lists_me ? group.size : 0;
}

const char *layout_learn_after_start(struct world_position *position)
{
    void *const *me = symbol_variable("ompi_proc_local_proc");
    const void *world = symbol_variable("ompi_mpi_comm_world");
    const void *self = symbol_variable("ompi_mpi_comm_self");

    if (!learn_links())
        return "unknown layout: the null communicator, window or file is not as expected";
    if (!learn_sizes())
        return "unknown layout: Open MPI's requests or classes are not as expected";
    if (!me || !*me || layout_class_of(*me) != symbol_variable("ompi_proc_t_class"))
        return "unknown layout: this process's own proc was not found";
    context_id_limit = find_context_id_limit();
    *position = (struct world_position){.name = layout_proc_name(*me)};
    if (!world || !links_of(world)->local_group)
        return NULL; /* the program uses sessions only, and has no MPI_COMM_WORLD */
    position->size = checked_size(world, *me, position->name.rank);
    if (!position->size || !self || checked_size(self, *me, 0) != 1)
        return "unknown layout: MPI_COMM_WORLD's or MPI_COMM_SELF's group is not as expected";
    return NULL;
}
