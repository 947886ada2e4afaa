/* Linked into a libmpi that counts coverage. gcov writes a process's counts when it exits, which a
 * rank that crashes or is killed never does. So all processes count in one mapped file instead, and
 * only a last one, that is told to, writes them out. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* shared_counters.ld puts these around the counters, on whole pages. */
extern char counters_start[] __attribute__((visibility("hidden")));
extern char counters_end[] __attribute__((visibility("hidden")));

__attribute__((constructor)) static void share_counters(void)
{
    size_t size = (size_t)(counters_end - counters_start);
    int file = open(COUNTERS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (ftruncate(file, (off_t)size) != 0 || mmap(counters_start, size, PROT_READ | PROT_WRITE,
                                                  MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
        abort();
    close(file);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names */
void __real___gcov_exit(void);

void __wrap___gcov_exit(void)
{
    if (getenv("WRITE_COVERAGE"))
        __real___gcov_exit();
}
/* NOLINTEND(bugprone-reserved-identifier) */
