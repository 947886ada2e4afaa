#include "preload/base/debugger.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "preload/base/warn.h"

bool debugger_is_attached(void)
{
    char status[1024] = "";
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, status, sizeof status - 1) > 0;

    if (file >= 0)
        close(file);
    return is_read && strstr(status, "TracerPid:") && !strstr(status, "TracerPid:\t0\n");
}

void debugger_stop(int rank)
{
    char host[HOST_NAME_MAX + 1] = "";

    if (debugger_is_attached()) {
        raise(SIGTRAP);
        return;
    }
    gethostname(host, sizeof host - 1);
    /* Many systems let a process be traced only by its ancestors, unless it says otherwise. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    shim_warn("rank %d has stopped at the birth, as pid %d on %s. Attach with: gdb -p %d\n"
              "commfault: To go on without a debugger: kill -CONT %d",
              rank, getpid(), host, getpid(), getpid());
    raise(SIGSTOP);
    prctl(PR_SET_PTRACER, 0);
}
