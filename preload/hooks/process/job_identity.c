#include "preload/hooks/process/job_identity.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/launch_record.h"
#include "inject/variables.h"
#include "preload/base/ledger_writer.h"
#include "preload/ompi/launcher.h"

static bool append_file(int record, const char *path)
{
    char buffer[4096];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = -1;

    while (file >= 0 && (size = read(file, buffer, sizeof buffer)) > 0 &&
           write(record, buffer, (size_t)size) == size) {
    }
    if (file >= 0)
        close(file);
    return size == 0;
}

static int create_record(const char *folder, unsigned long long *number, char *path, size_t size)
{
    struct timespec now;
    int record;

    clock_gettime(CLOCK_REALTIME, &now);
    *number = (unsigned long long)now.tv_sec * 1000000000 + (unsigned long long)now.tv_nsec;
    do {
        snprintf(path, size, "%s/" LAUNCH_NUMBER_FORMAT LAUNCH_RECORD_SUFFIX, folder, ++*number);
        record = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (record < 0 && errno == EEXIST);
    return record;
}

/* Only the outermost launcher writes a record: mpirun may start its daemons with srun. */
static void record_launch(void)
{
    const char *job = variable_value(VARIABLE_JOB);
    const char *folder = variable_value(VARIABLE_OUT);
    char path[PATH_MAX];
    char text[PATH_MAX];
    unsigned long long number;

    if (!job || strcmp(job, LAUNCH_NOT_BEGUN) != 0 || !folder || !getcwd(text, sizeof text))
        return;
    int record = create_record(folder, &number, path, sizeof path);
    if (record < 0)
        return;
    if (write(record, text, strlen(text) + 1) < 0 || !append_file(record, "/proc/self/environ") ||
        write(record, "", 1) < 0 || !append_file(record, "/proc/self/cmdline"))
        unlink(path);
    close(record);
    snprintf(text, sizeof text, LAUNCH_NUMBER_FORMAT, number);
    setenv(variable_name(VARIABLE_JOB), text, 1);
}

__attribute__((constructor(101))) static void record_launcher(void)
{
    int error = errno;

    if (launcher_has_name(program_invocation_short_name))
        record_launch();
    errno = error;
}

static void record_command(void)
{
    char words[4096] = "";
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = file >= 0 ? read(file, words, sizeof words - 1) : 0;

    if (file >= 0)
        close(file);
    for (ssize_t index = 0; index < size; index++) {
        if (!words[index])
            words[index] = LEDGER_WORD_END;
    }
    ledger.header->command = ledger_add_text(words);
}

void job_identity_record(void)
{
    const char *name = variable_value(VARIABLE_NAME);

    if (!launcher_gave_rank())
        record_launch();
    const char *job = variable_value(VARIABLE_JOB);
    ledger.header->launch = job ? strtoull(job, NULL, 16) : 0;
    ledger.header->name = ledger_add_text(name ? name : "");
    record_command();
}
