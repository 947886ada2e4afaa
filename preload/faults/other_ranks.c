#include "preload/faults/other_ranks.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "preload/base/ledger_writer.h"

enum {
    GRACE_MS = 100,
    FINALIZE_MS = 5000,
    POLL_MS = 2,
    VALGRIND_SLOWDOWN = 30,
};

static void pause_for(long milliseconds)
{
    milliseconds *= shim.under_valgrind ? VALGRIND_SLOWDOWN : 1;
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

void other_ranks_wait_for_faults(void)
{
    if (ledger.header->fired_rules && ledger.header->size > 1)
        pause_for(GRACE_MS);
}

/* Returns false if the ledger is another job's. */
static bool wait_for_rank(int file, int *polls_left)
{
    struct ledger_header header;

    while (pread(file, &header, sizeof header, 0) == sizeof header &&
           header.job == ledger.header->job) {
        if (header.state != LEDGER_RUNNING || header.signal || --*polls_left < 0)
            return true;
        pause_for(POLL_MS);
    }
    return false;
}

void other_ranks_wait_for_finalize(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    int polls_left = FINALIZE_MS / POLL_MS;
    uint32_t local_ranks = 0;

    if (ledger.header->exit_status == 0 || ledger.header->state != LEDGER_FINALIZED ||
        ledger.header->size <= 1)
        return;
    gethostname(host, sizeof host - 1);
    DIR *folder = opendir(ledger_folder());
    /* Only this host's ledgers are read: the others may be many, and slow to show a change. */
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        bool is_local =
            strncmp(entry->d_name, host, strlen(host)) == 0 && entry->d_name[strlen(host)] == '.';
        int file =
            is_local ? openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        if (file >= 0) {
            local_ranks += wait_for_rank(file, &polls_left);
            close(file);
        }
    }
    if (folder)
        closedir(folder);
    if (local_ranks < ledger.header->size)
        pause_for(5L * GRACE_MS);
}
