#include "src/engine/watch/shared_memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/ledger_format.h"
#include "common/ompi_facts.h"
#include "src/readers/dynamic_symbols.h"

#define WRITABLE_AND_SHARED "rw?s"

struct segment {
    const char *path;
    int file;
    off_t size;
    char *live;
    char *saved;
};

struct SharedMemory {
    GPtrArray *segments;
    GHashTable *seen_paths;
};

/* A segment has megabytes, of which few pages are ever touched. This visits only those. */
#define EACH_EXTENT(start, end, segment)                                                           \
    for (off_t start, end = 0;                                                                     \
         (start = lseek((segment)->file, end, SEEK_DATA)) >= 0 &&                                  \
         start < (end = MIN(lseek((segment)->file, start, SEEK_HOLE), (segment)->size));)

SharedMemory *shared_memory_new(void)
{
    SharedMemory *memory = g_new(SharedMemory, 1);

    *memory = (SharedMemory){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL)};
    return memory;
}

void shared_memory_free(SharedMemory *memory, bool removes_files)
{
    EACH (struct segment *, segment, memory->segments) {
        struct stat status;
        /* Once the file has been removed, its name may be another job's. */
        if (removes_files && fstat(segment->file, &status) == 0 && status.st_nlink > 0)
            unlink(segment->path);
        munmap(segment->live, (size_t)segment->size);
        close(segment->file);
        g_free(segment->saved);
    }
    g_ptr_array_unref(memory->segments);
    g_hash_table_unref(memory->seen_paths);
    g_free(memory);
}

static void add_segment(const SharedMemory *memory, const char *path)
{
    int file = open(path, O_RDWR | O_CLOEXEC);
    off_t size = lseek(file, 0, SEEK_END);
    char *live = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    struct segment segment = {intern(path), file, size, live};

    if (live != MAP_FAILED)
        g_ptr_array_add(memory->segments, g_memdup(&segment, sizeof segment));
    else if (file >= 0)
        close(file);
}

/* Returns the interned paths of the process's mappings that have these permissions. */
static GPtrArray *mappings_of(pid_t process, const char *permissions)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", process);
    g_autofree char *maps = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(maps_path, &maps, NULL, NULL) ? maps : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        int path_start = 0;
        char found[5];
        if (sscanf(*line, "%*s %4s %*s %*s %*s %n", found, &path_start) == 1 && path_start > 0 &&
            g_pattern_match_simple(permissions, found))
            g_ptr_array_add(paths, (char *)intern(*line + path_start));
    }
    return paths;
}

void shared_memory_add_rank(SharedMemory *memory, pid_t rank)
{
    g_autoptr(GPtrArray) paths = mappings_of(rank, WRITABLE_AND_SHARED);

    EACH (char *, path, paths) {
        if (ompi_is_message_segment(path) && g_hash_table_add(memory->seen_paths, path))
            add_segment(memory, path);
    }
}

bool maps_other_shared_memory(pid_t rank)
{
    g_autoptr(GPtrArray) paths = mappings_of(rank, WRITABLE_AND_SHARED);

    EACH (const char *, path, paths) {
        bool is_ours = g_str_has_suffix(path, LEDGER_SUFFIX) ||
                       g_str_has_prefix(path, "/memfd:" MEMORY_FILE_NAME " ");
        if (!is_ours && !ompi_is_message_segment(path) && !ompi_is_launcher_store(path))
            return true;
    }
    return false;
}

bool copies_by_raw_system_call(pid_t rank)
{
    static const char *const components[] = OMPI_SINGLE_COPY_COMPONENTS;
    g_autoptr(GPtrArray) libraries = mappings_of(rank, "r-xp");

    EACH (const char *, path, libraries) {
        for (size_t index = 0; index < G_N_ELEMENTS(components); index++) {
            if (file_has_symbol(path, components[index], true) &&
                file_has_symbol(path, "syscall", false) &&
                !file_has_symbol(path, "process_vm_readv", false))
                return true;
        }
    }
    return false;
}

bool shared_memory_connects(const SharedMemory *memory, guint rank_count)
{
    return rank_count == 1 || memory->segments->len >= rank_count;
}

guint64 shared_memory_checksum(const SharedMemory *memory)
{
    const off_t slot = sizeof(union ledger_record);
    guint64 sum = 1;

    EACH (const struct segment *, segment, memory->segments) {
        EACH_EXTENT (start, end, segment) {
            for (; start + slot <= end; start += slot)
                sum = ledger_checksum(sum, segment->live + start);
        }
    }
    return sum;
}

void shared_memory_save(SharedMemory *memory)
{
    EACH (struct segment *, segment, memory->segments) {
        segment->saved = g_malloc0((gsize)segment->size);
        EACH_EXTENT (start, end, segment)
            memcpy(segment->saved + start, segment->live + start, (size_t)(end - start));
    }
}

void shared_memory_restore(const SharedMemory *memory)
{
    EACH (const struct segment *, segment, memory->segments) {
        EACH_EXTENT (start, end, segment)
            memcpy(segment->live + start, segment->saved + start, (size_t)(end - start));
    }
}
