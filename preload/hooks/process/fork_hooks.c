/* Keeps a fork server's child away from the launcher and from what belongs to its parent. In any
 * other process these hooks only pass the call on, except in the audit's workload. */
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/workload.h"
#include "preload/faults/forked_child.h"
#include "preload/loader/interposition.h"
#include "preload/loader/symbols.h"
#include "preload/ompi/functions.h"
#include "preload/ompi/launcher.h"

/* A child skips the barrier of MPI_Finalize, which the launcher serves. This one replaces it. */
HOOK(opal_progress_set_event_flag);
int opal_progress_set_event_flag(int flag)
{
    static bool has_waited;
    int result = REAL(opal_progress_set_event_flag)(flag);

    if (is_forked_child() && shim.phase == PHASE_FINALIZING && !has_waited) {
        has_waited = true;
        forked_child_wait_for_others();
    }
    return result;
}

HOOK(orte_finalize);
int orte_finalize(void)
{
    return is_forked_child() ? 0 : REAL(orte_finalize)();
}

HOOK(PMIx_Finalize);
int PMIx_Finalize(void *a0, void *a1)
{
    return is_forked_child() ? 0 : REAL(PMIx_Finalize)(a0, a1);
}

HOOK(PMIx_Deregister_event_handler);
int PMIx_Deregister_event_handler(size_t handler, void (*done)(int status, void *data), void *data)
{
    if (!is_forked_child())
        return REAL(PMIx_Deregister_event_handler)(handler, done, data);
    if (done)
        done(0, data);
    return 0;
}

/* A child's output is discarded, so its help messages need not reach the launcher. A launch must
 * find the same as a child, so what the message loses is not followed there. */
HOOK(orte_show_help_norender);
int orte_show_help_norender(void *a0, void *a1, void *a2, void *a3)
{
    bool did_ignore = this_thread.ignores_blocks;

    this_thread.ignores_blocks = true;
    int result = is_forked_child() ? 0 : REAL(orte_show_help_norender)(a0, a1, a2, a3);
    this_thread.ignores_blocks = did_ignore;
    return result;
}

HOOK(PMIx_Log_nb);
int PMIx_Log_nb(void *a0, void *a1, void *a2, void *a3, void *a4, void *a5)
{
    return is_forked_child() ? -1 : REAL(PMIx_Log_nb)(a0, a1, a2, a3, a4, a5);
}

/* A rank whose barrier has failed removes a window's file while a slower one may still want to open
 * it, and then crashes. That is a race between ranks, for which there is no general cure short of
 * scheduling them. The audit must give the same result each time, so it leaves the removal to the
 * launcher. A user's job is not changed, and docs/limits.md names the crash. */
static bool keeps_segments(void)
{
    return shim.runs_workload && shim.phase == PHASE_RUNNING && launcher_session_folder();
}

/* A child that is killed leaves the file behind. In the launcher's folder, that is removed with the
 * job; until then, it must not reach the next child, which will choose the same name. */
HOOK(opal_shmem_segment_create);
int opal_shmem_segment_create(void *segment, const char *path, size_t size)
{
    if (!(is_forked_child() || keeps_segments()) || !path || !launcher_session_folder())
        return REAL(opal_shmem_segment_create)(segment, path, size);
    char moved[strlen(launcher_session_folder()) + strlen(path) + sizeof "/"];
    snprintf(moved, sizeof moved, "%s/%s", launcher_session_folder(), basename(path));
    unlink(moved);
    return REAL(opal_shmem_segment_create)(segment, moved, size);
}

/* MPI_File_open makes a named semaphore, which a crash leaves in /dev/shm. The audit's workload
 * does no I/O, so its ranks need not share theirs, and the name can go at once. This cannot be done
 * for any other job, whose ranks lock the file with that semaphore. */
EXPORT sem_t *sem_open(const char *name, int oflag, ...)
{
    va_list rest;

    va_start(rest, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(rest, mode_t) : 0;
    unsigned value = oflag & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    sem_t *semaphore = NEXT(sem_open)(name, oflag, mode, value);
    if (strstr(name, "OMPIO_" WORKLOAD_FILE_PREFIX) == name) {
        int error = errno;
        sem_unlink(name);
        errno = error;
    }
    return semaphore;
}

/* What MPI_Finalize removes is the parent's, which later children still need. */
HOOK(opal_shmem_unlink);
int opal_shmem_unlink(void *segment)
{
    if (keeps_segments() || (is_forked_child() && shim.phase == PHASE_FINALIZING))
        return 0;
    return REAL(opal_shmem_unlink)(segment);
}

/* Single-copy transfers address a peer by the process id that it had when MPI started. */
#define REDIRECT_TO_CHILD(function)                                                                \
    EXPORT ssize_t function(pid_t pid, const struct iovec *lvec, unsigned long liovcnt,            \
                            const struct iovec *rvec, unsigned long riovcnt, unsigned long flags)  \
    {                                                                                              \
        return NEXT(function)(forked_child_of(pid), lvec, liovcnt, rvec, riovcnt, flags);          \
    }
REDIRECT_TO_CHILD(process_vm_readv)
REDIRECT_TO_CHILD(process_vm_writev)
