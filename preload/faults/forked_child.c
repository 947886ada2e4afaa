#include "preload/faults/forked_child.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/base/arena.h"
#include "preload/base/ledger_writer.h"
#include "preload/loader/symbols.h"
#include "preload/model/active_calls.h"
#include "preload/ompi/functions.h"
#include "preload/ompi/layout.h"

/* A descriptor that a child must not share with its parent. */
struct inherited {
    int descriptor;
    bool is_file; /* otherwise it leads to another thread or process */
    struct inherited *next;
};

static struct inherited *inherited;
static int null_device;
static struct fork_family *family;

/* Open MPI wakes its helper threads, and talks to the launcher, through these. */
static bool leads_elsewhere(const char *link, int descriptor)
{
    char target[32] = "";
    int is_listening = 0;

    if (getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &is_listening,
                   &(socklen_t){sizeof is_listening}) == 0)
        return !is_listening;
    return readlink(link, target, sizeof target - 1) > 0 && strstr(target, "[eventfd]");
}

static const char *link_of(int descriptor, char link[static 32])
{
    snprintf(link, 32, "/proc/self/fd/%d", descriptor);
    return link;
}

void forked_child_prepare(void)
{
    DIR *folder = opendir("/proc/self/fd");

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        struct stat status;
        char link[32];
        if (descriptor <= STDERR_FILENO || fstat(descriptor, &status) != 0 ||
            !(S_ISREG(status.st_mode) || leads_elsewhere(link_of(descriptor, link), descriptor)))
            continue;
        struct inherited *one = arena_alloc(sizeof *one);
        *one = (struct inherited){descriptor, S_ISREG(status.st_mode), inherited};
        inherited = one;
    }
    if (folder)
        closedir(folder);
    null_device = open("/dev/null", O_RDWR | O_CLOEXEC);
    layout_skip_final_fence();
}

/* The command sees an unfinished ledger, and gives the scenario a launch of its own. */
static void require(bool condition)
{
    if (!condition)
        _exit(EXIT_FAILURE);
}

/* So that the child has a file offset of its own, and every child starts from the same one. */
static void reopen(int descriptor)
{
    char link[32];
    int copy = open(link_of(descriptor, link), fcntl(descriptor, F_GETFL) & ~O_NOFOLLOW);

    require(copy >= 0 && lseek(copy, lseek(descriptor, 0, SEEK_CUR), SEEK_SET) >= 0 &&
            dup2(copy, descriptor) >= 0);
    close(copy);
}

/* fork has not copied Open MPI's helper threads, so a child that asked one for something would wait
 * for ever, and look hung. Its request now reaches the command instead. */
static void detach_descriptors(int lifeline)
{
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        require(dup2(null_device, standard) >= 0);
    for (const struct inherited *one = inherited; one; one = one->next) {
        if (one->is_file)
            reopen(one->descriptor);
        else
            require(dup3(lifeline, one->descriptor, O_CLOEXEC) >= 0);
    }
}

static void join_family(const char *path)
{
    int file = open(path, O_RDWR | O_CLOEXEC);

    family = mmap(NULL, fork_family_size(ledger.header->size), PROT_READ | PROT_WRITE, MAP_SHARED,
                  file, 0);
    require(family != MAP_FAILED);
    close(file);
    family->ranks[ledger.header->rank].child = getpid();
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    family->ranks[ledger.header->rank].exit_status = status & 0xff;
}

void forked_child_begin(struct fork_order *order, int lifeline)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    join_family(order->family);
    require(getppid() == family->ranks[ledger.header->rank].parent);
    /* Open MPI allows this for single-copy transfers, but a child does not inherit it. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    detach_descriptors(lifeline);
    require(ledger_move_to(order->ledger));
    ledger.header->pid = ledger.header->thread = thread_calls.id = getpid();
    for (char *setting = order->settings; *setting; setting += strlen(setting) + 1)
        putenv(setting);
    on_exit(note_exit_status, NULL);
}

bool is_forked_child(void)
{
    return family != NULL;
}

void forked_child_wait_for_others(void)
{
    family->in_finalize++;
    while (family->in_finalize < ledger.header->size) {
        NEXT(opal_progress)();
        usleep(50);
    }
}

pid_t forked_child_of(pid_t parent)
{
    for (uint32_t rank = 0; family && rank < ledger.header->size; rank++) {
        if (family->ranks[rank].parent == parent)
            return family->ranks[rank].child;
    }
    return parent;
}

void forked_child_exit(int status)
{
    note_exit_status(status, NULL);
    _exit(status);
}
