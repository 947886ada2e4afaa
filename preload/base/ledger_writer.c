#include "preload/base/ledger_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include "inject/revision.h"
#include "preload/base/arena.h"
#include "preload/base/warn.h"

enum {
    SLOT_SIZE = sizeof(union ledger_record),
    CHUNK_SIZE = LEDGER_CHUNK_SLOTS * SLOT_SIZE,
    FIRST_FILE_SLOTS = 256,
};

struct ledger_mapping ledger;

static char folder_path[PATH_MAX];
/* The file is reopened each time it grows. If we kept a descriptor, the program could close it and
 * reuse its number, and we would then write to the program's file. */
static char file_path[2 * PATH_MAX];
static bool has_file;
static uint32_t file_slots;
static uint32_t free_slots;
static uint32_t call_names[CALL_COUNT];

/* Allocates disk blocks in advance, because a store to a hole on a full disk raises SIGBUS. */
static int claim_blocks(int file, uint32_t slots)
{
    struct rlimit limit;
    off_t size = (off_t)slots * SLOT_SIZE;
    off_t claimed = lseek(file, 0, SEEK_END);

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size > limit.rlim_cur)
        return EFBIG; /* the attempt would raise SIGXFSZ */
    return size > claimed ? posix_fallocate(file, claimed, size - claimed) : 0;
}

static int map_chunk(int file, size_t chunk)
{
    void *address = ledger.chunks[chunk];
    void *pages = mmap(address, CHUNK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_SHARED | (address ? MAP_FIXED : 0), file, (off_t)(chunk * CHUNK_SIZE));

    if (pages == MAP_FAILED)
        return errno;
    ledger.chunks[chunk] = pages;
    return 0;
}

/* The last chunk's mapping reaches past the end of the file. Memcheck's leak check must not read
 * there: after a SIGBUS it leaves SIGSEGV blocked, and the process dies when its stack grows. */
static void set_file_slots(uint32_t slots)
{
    char *chunk = (char *)ledger.chunks[(slots - 1) / LEDGER_CHUNK_SLOTS];
    size_t size = ((size_t)(slots - 1) % LEDGER_CHUNK_SLOTS + 1) * SLOT_SIZE;

    file_slots = slots;
    (void)VALGRIND_MAKE_MEM_DEFINED(chunk, size);
    (void)VALGRIND_MAKE_MEM_NOACCESS(chunk + size, CHUNK_SIZE - size);
}

static size_t used_bytes(size_t chunk)
{
    return MIN(ledger.header->slots - chunk * LEDGER_CHUNK_SLOTS, LEDGER_CHUNK_SLOTS) * SLOT_SIZE;
}

static void continue_in_memory(int error)
{
    shim_warn("cannot extend %s: %s; it is incomplete from here on", file_path, strerror(error));
    ledger.header->flags |= LEDGER_INCOMPLETE;
    ledger.header->write_error = error;
    has_file = false;
    for (size_t chunk = 0; ledger.chunks[chunk]; chunk++) {
        void *copy = memcpy(arena_alloc(CHUNK_SIZE), ledger.chunks[chunk], used_bytes(chunk));
        mremap(copy, CHUNK_SIZE, CHUNK_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, ledger.chunks[chunk]);
    }
}

static int extend_file(int flags, uint32_t slots)
{
    size_t chunk = (slots - 1) / LEDGER_CHUNK_SLOTS;
    int file = open(file_path, O_RDWR | O_CLOEXEC | flags, 0666);

    if (file < 0)
        return errno;
    int error = claim_blocks(file, slots);
    if (!error && !ledger.chunks[chunk])
        error = map_chunk(file, chunk);
    close(file);
    return error;
}

__attribute__((cold)) static void grow(void)
{
    uint32_t slots = file_slots + MIN(file_slots, LEDGER_CHUNK_SLOTS);
    size_t chunk = (slots - 1) / LEDGER_CHUNK_SLOTS;
    int error = has_file ? extend_file(0, slots) : 0;

    if (error)
        continue_in_memory(error);
    if (!ledger.chunks[chunk])
        ledger.chunks[chunk] = arena_alloc(CHUNK_SIZE);
    set_file_slots(slots);
}

static void make_folders(const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

bool ledger_open(const char *folder)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct timespec now;

    gethostname(host, sizeof host - 1);
    clock_gettime(CLOCK_REALTIME, &now);
    make_folders(folder);
    int error = realpath(folder, folder_path) ? 0 : errno;
    snprintf(file_path, sizeof file_path, "%s/%s.%d.%08lx" LEDGER_SUFFIX, folder_path, host,
             getpid(), now.tv_nsec);
    if (error || (error = extend_file(O_CREAT | O_EXCL, FIRST_FILE_SLOTS))) {
        shim_warn("cannot write a ledger in %s: %s; this process is not observed", folder,
                  strerror(error));
        return false;
    }
    has_file = true;
    set_file_slots(FIRST_FILE_SLOTS);
    ledger.header = (struct ledger_header *)ledger.chunks[0];
    *ledger.header = (struct ledger_header){.format = LEDGER_FORMAT,
                                            .slots = LEDGER_FIRST_SLOT,
                                            .rank = -1,
                                            .pid = getpid(),
                                            .revision = CURRENT_REVISION};
    ledger.header->host = ledger_add_text(host);
    memcpy(ledger.header->magic, LEDGER_MAGIC, sizeof ledger.header->magic);
    return true;
}

const char *ledger_folder(void)
{
    return folder_path;
}

bool ledger_move_to(const char *path)
{
    int file = open(path, O_RDWR | O_CLOEXEC);
    bool is_moved = file >= 0 && has_file && claim_blocks(file, file_slots) == 0;

    for (size_t chunk = 0; is_moved && ledger.chunks[chunk]; chunk++) {
        ssize_t size = (ssize_t)used_bytes(chunk);
        is_moved =
            pwrite(file, ledger.chunks[chunk], (size_t)size, (off_t)(chunk * CHUNK_SIZE)) == size &&
            map_chunk(file, chunk) == 0;
    }
    if (file >= 0)
        close(file);
    set_file_slots(file_slots);
    snprintf(file_path, sizeof file_path, "%s", path);
    return is_moved;
}

uint32_t ledger_reserve(void)
{
    uint32_t slot = free_slots;

    if (slot) {
        free_slots = ledger_record(slot)->chain.next;
        memset(ledger_record(slot), 0, SLOT_SIZE);
        return slot;
    }
    if (ledger.header->slots == file_slots)
        grow();
    return ledger.header->slots++;
}

void ledger_release(uint32_t slot)
{
    ledger_publish(slot, RECORD_FREE);
    ledger_record(slot)->chain.next = free_slots;
    free_slots = slot;
}

uint32_t ledger_add_event(enum record_type type, const struct ledger_event *event)
{
    uint32_t slot = ledger_reserve();

    *ledger_event(slot) = *event;
    ledger_publish(slot, type);
    return slot;
}

/* Writes the chain from its tail, so that a published record never links to an unpublished one. */
static uint32_t add_chain(enum record_type type, const void *items, size_t count, size_t item_size)
{
    size_t per_record = LEDGER_TEXT_PER_RECORD / item_size;
    uint32_t next = 0;

    while (count > 0) {
        size_t length = (count - 1) % per_record + 1;
        uint32_t slot = ledger_reserve();
        struct ledger_chain *chain = &ledger_record(slot)->chain;
        count -= length;
        memcpy(chain->text, (const char *)items + count * item_size, length * item_size);
        chain->length = (uint8_t)length;
        chain->next = next;
        ledger_publish(slot, type);
        next = slot;
    }
    return next;
}

__attribute__((noinline)) uint32_t ledger_add_text(const char *text)
{
    return add_chain(RECORD_TEXT, text, strlen(text), 1);
}

uint32_t ledger_add_frames(const uint64_t *frames, size_t count)
{
    return add_chain(RECORD_STACK, frames, count, sizeof *frames);
}

uint32_t ledger_join_frames(uint32_t inner, uint32_t outer)
{
    uint32_t first = outer;

    for (uint32_t *link = &first; inner; inner = ledger_record(inner)->chain.next) {
        *link = ledger_reserve();
        *ledger_record(*link) = *ledger_record(inner);
        link = &ledger_record(*link)->chain.next;
        *link = outer;
    }
    return first;
}

void ledger_release_chain(uint32_t slot)
{
    while (slot) {
        uint32_t next = ledger_record(slot)->chain.next;
        ledger_release(slot);
        slot = next;
    }
}

uint32_t ledger_call_name(const struct call_spec *spec)
{
    if (!spec)
        return 0;
    uint32_t *name = &call_names[call_id(spec)];
    if (!*name)
        *name = ledger_add_text(spec->name);
    return *name;
}

void ledger_finalize(void)
{
    ledger.header->call = 0;
    /* If we are killed before the checksum is stored, this tells readers that it was under way. */
    ledger.header->sealed_progress = ledger.header->progress - 1;
    __atomic_store_n(&ledger.header->state, LEDGER_FINALIZED, __ATOMIC_RELEASE);
}

__attribute__((cold, noinline)) void ledger_seal(void)
{
    if (ledger.header->state == LEDGER_FINALIZED) {
        ledger.header->call_count = ledger.header->poll_count = ledger.header->test_count = 0;
        ledger.header->polling_thread = 0;
    }
    /* Readers use the checksum only while `progress` equals `sealed_progress`. That is stored last,
     * so that a process killed in here leaves no checksum that is half written. */
    if (ledger.header->progress == ledger.header->sealed_progress)
        __atomic_add_fetch(&ledger.header->progress, 1, __ATOMIC_SEQ_CST);
    struct ledger_header sealed = *ledger.header;
    sealed.sealed_progress = sealed.progress;
    uint64_t sum = ledger_header_checksum(&sealed);

    for (uint32_t slot = LEDGER_FIRST_SLOT; slot < ledger.header->slots; slot++)
        sum = ledger_checksum(sum, ledger_record(slot));
    ledger.header->checksum = sum;
    __atomic_store_n(&ledger.header->sealed_progress, sealed.progress, __ATOMIC_RELEASE);
}
