#include "preload/faults/forking.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "inject/variables.h"
#include "preload/base/lock.h"
#include "preload/model/active_calls.h"
#include "preload/ompi/layout.h"

enum {
    TICK_MS = 10,
    ANSWER_TICKS = 50,
    SPINNING_MS = 60, /* this much processor time in one call without progress is a hang */
    /* A child that sleeps this long in a call is taken to wait for a thread that fork did not
     * copy. */
    IDLE_TICKS = 5,
};

static bool is_child;

bool forking_is_wanted(void)
{
    return variable_value(VARIABLE_FORK) && ledger.header->size == 1 && !shim.under_valgrind;
}

bool forking_is_child(void)
{
    return is_child;
}

/* A child shares file offsets with its parent, so it reopens each regular file to leave the
 * parent's offsets alone. Its standard streams go to /dev/null, to keep the job's output clean. */
static void detach_files(int ledger_file)
{
    enum {
        DESCRIPTORS = 256
    };
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++) {
        struct stat status;
        char path[32];
        if (descriptor <= STDERR_FILENO) {
            dup2(null, descriptor);
        } else if (descriptor != ledger_file && fstat(descriptor, &status) == 0 &&
                   S_ISREG(status.st_mode)) {
            snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
            int copy = open(path, fcntl(descriptor, F_GETFL) | O_CLOEXEC);
            lseek(copy, lseek(descriptor, 0, SEEK_CUR), SEEK_SET);
            dup2(copy, descriptor);
            close(copy);
        }
    }
    close(null);
}

static long processor_ms(pid_t child)
{
    clockid_t clock;
    struct timespec used = {0};

    if (clock_getcpuclockid(child, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static bool ends_within_tick(int child_handle)
{
    return poll(&(struct pollfd){.fd = child_handle, .events = POLLIN}, 1, TICK_MS) > 0;
}

static void mark_hung(pid_t child, int child_handle, int file)
{
    struct ledger_header header;

    kill(child, LEDGER_STACK_SIGNAL);
    for (int tick = 0; tick < ANSWER_TICKS && !ends_within_tick(child_handle); tick++) {
        if (pread(file, &header, sizeof header, 0) != sizeof header || !header.waiting_stack)
            continue;
        header.flags |= LEDGER_HUNG;
        if (pwrite(file, &header.flags, sizeof header.flags,
                   offsetof(struct ledger_header, flags)) > 0)
            return;
    }
}

/* Returns when the child has ended, hangs or is out of time. If it is then killed before its ledger
 * shows an outcome, the command repeats that fault in a launch of its own. */
static void supervise(pid_t child, int child_handle, int file)
{
    const char *seconds = variable_value(VARIABLE_FORK);
    long ticks_left = strtol(seconds ? seconds : "1", NULL, 10) * 1000 / TICK_MS;
    struct ledger_header header;
    uint64_t progress = 0;
    long used_at_change = 0;
    long idle_ticks = 0;

    while (!ends_within_tick(child_handle) && ticks_left-- > 0 && idle_ticks < IDLE_TICKS &&
           pread(file, &header, sizeof header, 0) == sizeof header) {
        long used = processor_ms(child);
        if (header.progress != progress || !header.call) {
            progress = header.progress;
            used_at_change = used;
            idle_ticks = 0;
        } else if (used - used_at_change > SPINNING_MS) {
            mark_hung(child, child_handle, file);
            return;
        } else {
            idle_ticks += used - used_at_change < TICK_MS;
        }
    }
}

bool forking_split(const char *call, uint32_t nth)
{
    char name[128];

    /* The program's fork handlers run under our lock, and might wait for a thread that wants it. */
    if (layout_threads_run())
        return false;
    snprintf(name, sizeof name, FORKED_LEDGER_NAME, call, nth);
    int file = ledger_copy(name);
    if (file < 0)
        return false;
    shim.is_on = false; /* so that MPI calls in those handlers pass straight through */
    pid_t child = fork();
    shim.is_on = true;
    if (child == 0) {
        is_child = true;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        detach_files(file);
        ledger_move_to(file);
        thread_calls.id = getpid();
        layout_skip_final_fence();
        return true;
    }
    if (child > 0) {
        int child_handle = (int)syscall(SYS_pidfd_open, child, 0);
        if (child_handle >= 0)
            supervise(child, child_handle, file);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        close(child_handle);
    }
    close(file);
    return false;
}

void forking_end_child(void)
{
    if (!is_child)
        return;
    ledger_finalize();
    ledger_seal();
    _exit(EXIT_SUCCESS);
}
