/* Under `commfault run`, a command may start many MPI jobs. Each launcher then leaves a launch
 * record beside the ledgers, as does a process that starts MPI without one. Its number goes to the
 * ranks in VARIABLE_JOB, and so into their ledgers.
 *
 * The file holds strings that each end in a zero byte: the working folder, the environment's
 * NAME=VALUE entries, an empty string, and the words of the command. The environment may have
 * secrets, so only the owner can read the file, and the command removes it when the run ends. */
#pragma once

#define LAUNCH_RECORD_SUFFIX ".launch"

/* The file's name is its number in hexadecimal. Numbers rise with the time of the launch. */
#define LAUNCH_NUMBER_FORMAT "%016llx"

/* The value of VARIABLE_JOB that asks for a record. */
#define LAUNCH_NOT_BEGUN "0"
