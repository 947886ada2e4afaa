/* The format of a ledger, the file in which one process records what it saw. The shim keeps it in a
 * shared file mapping, so that it survives SIGKILL. A header is followed by 64-byte records, which
 * refer to each other by index, called the slot; slot 0 means "none". A field marked "text" holds
 * the slot of a chain of RECORD_TEXT records.
 *
 * Stored ledgers must stay readable: append to the enums, and never renumber them. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LEDGER_MAGIC "CFLEDGER"
#define LEDGER_SUFFIX ".ledger"

enum {
    LEDGER_FORMAT = 1,
    LEDGER_FIRST_SLOT = 4, /* the header fills the slots below */
    LEDGER_FRAMES_PER_RECORD = 7,
    LEDGER_TEXT_PER_RECORD = 56,
    /* A stored frame has its module's number above this bit, and the address in that module
     * below. */
    LEDGER_MODULE_SHIFT = 48,
    /* A frame of this module has the slot of a RECORD_SCRIPT_FRAME for its address. Such frames
     * come after all the native ones of their stack. */
    LEDGER_SCRIPT_MODULE = 0xffff,
    LEDGER_WORD_END = 0x1f, /* follows each word of a command */
};

enum object_class {
    CLASS_NONE,
    CLASS_COMMUNICATOR,
    CLASS_GROUP,
    CLASS_TOPOLOGY,
    CLASS_PROC,
    CLASS_ERRHANDLER,
    CLASS_WINDOW,
    CLASS_FILE,
    CLASS_SESSION,
    CLASS_PEER,    /* the PML's state for one rank of one communicator: always retains the proc */
    CLASS_CONTACT, /* a transport's state for one proc: retains it on some paths only */
    CLASS_INFO,
    CLASS_DATATYPE,
    CLASS_OPERATION,
    CLASS_KEYVAL,
    CLASS_REQUEST,
    CLASS_MESSAGE,
    CLASS_MEMORY, /* from MPI_Alloc_mem */
    CLASS_COUNT,
};

/* The name that reports and suppression files use. NULL for CLASS_NONE and for an unknown
 * number. */
static inline const char *object_class_name(unsigned class)
{
    static const char *const names[CLASS_COUNT] = {
        NULL,       "communicator", "group",   "topology", "proc",    "errhandler",
        "window",   "file",         "session", "peer",     "contact", "info",
        "datatype", "operation",    "keyval",  "request",  "message", "memory"};

    return class < CLASS_COUNT ? names[class] : NULL;
}

/* CLASS_NONE for NULL and for an unknown name. */
static inline enum object_class class_from_name(const char *name)
{
    for (enum object_class class = CLASS_NONE + 1; name && class < CLASS_COUNT; class ++) {
        if (strcmp(object_class_name(class), name) == 0)
            return class;
    }
    return CLASS_NONE;
}

/* Whether the shim compares the reference counts of this class with the holders that it knows. */
static inline bool class_is_counted(unsigned class)
{
    return class > CLASS_NONE && class <= CLASS_SESSION;
}

/* Whether the shim follows only the program's handles of this class, and not the objects. */
static inline bool class_is_handle_only(unsigned class)
{
    return class >= CLASS_INFO && class < CLASS_COUNT;
}

enum ledger_state {
    LEDGER_STARTING,
    LEDGER_RUNNING,
    LEDGER_FINALIZED,
    LEDGER_ABORTED, /* by MPI_Abort or a fatal error handler */
    LEDGER_EXITED,  /* without finalizing */
    LEDGER_REFUSED, /* the shim switched itself off; `message` says why */
    LEDGER_KILLED,  /* by the `kill` site */
    LEDGER_STATE_COUNT,
};

enum ledger_ending {
    LEDGER_HAS_NOT_ENDED, /* or it was killed */
    LEDGER_ENDED_BY_EXIT,
    LEDGER_ENDED_BY_ERROR, /* in a fatal error handler */
    LEDGER_ENDED_BY_ABORT, /* the program called MPI_Abort */
};

enum ledger_flag {
    LEDGER_INCOMPLETE = 1 << 0, /* the file could not grow */
    LEDGER_THREADS = 1 << 1,    /* any level above MPI_THREAD_SINGLE */
    LEDGER_NO_WATCHPOINTS = 1 << 2,
    LEDGER_CUT_SHORT = 1 << 3, /* the trace or the history reached its limit */
    /* 1 << 4 is set in some stored ledgers, and has no meaning. */
    LEDGER_OUT_OF_IDS = 1 << 5,     /* a creation failed by itself, with most context ids in use */
    LEDGER_HOOKS_BYPASSED = 1 << 6, /* Open MPI made a communicator without passing any hook */
    LEDGER_SHIM_CRASHED = 1 << 7,   /* the signal came while the shim was at work */
    /* Each of these limits made the shim look less. */
    LEDGER_TOO_MANY_OBJECTS = 1 << 8, /* to check them all after each call */
    LEDGER_CALLS_OVERLAPPED = 1 << 9,
    LEDGER_NO_QUARANTINE = 1 << 10,
    LEDGER_TOO_MANY_MISUSES = 1 << 11,
    LEDGER_TOO_MANY_DEATHS = 1 << 12,
    LEDGER_CALLS_TOO_DEEP = 1 << 13,
    /* What it waits for need not come through shared memory, even on one host: the PML is not ob1,
     * or it has opened a file or turned to another job. */
    LEDGER_UNSEEN_MESSAGES = 1 << 14,
    LEDGER_THREAD_MULTIPLE = 1 << 15,
    /* These are limits as well. */
    LEDGER_UNOWNED_OPERATIONS = 1 << 16, /* it was not known which of several creations ran one */
    LEDGER_UNHOOKED_COLLECTIVES = 1 << 17,
    LEDGER_SEARCH_CUT_SHORT = 1 << 18, /* the search for pointers to objects */
    LEDGER_UNKNOWN_PYTHON = 1 << 19,
    /* This is a copy of one rank's ledger, made after its last test. See checks/snapshot.h. */
    LEDGER_SNAPSHOT = 1 << 20,
    LEDGER_BOUND_CALLS =
        1 << 21, /* Open MPI binds its own calls, and the shim has redirected them */
    /* The rank was stopped in MPI_Finalize, and has recorded what its failed call had lost. */
    LEDGER_SEARCHED_WHEN_STOPPED = 1 << 22,
};

struct ledger_header {
    char magic[8];
    uint32_t format;
    uint32_t slots;
    uint32_t state;
    uint32_t flags;
    int32_t rank;
    uint32_t size;
    int32_t pid;
    int32_t thread; /* the last thread to enter a call */
    uint64_t job;
    uint64_t progress; /* rises with every change */
    uint64_t sealed_progress;
    uint64_t checksum; /* valid while progress == sealed_progress */
    uint64_t serial;   /* the serial number of the latest call */
    uint64_t last_handle_serial;
    uint64_t creation; /* the key of the running call's last communicator creation */
    uint64_t call_serial;
    uint32_t call; /* text: the outermost wrapped call that is running */
    uint32_t signal;
    uint32_t signal_stack;
    uint32_t waiting_stack; /* filled on LEDGER_STACK_SIGNAL */
    uint32_t rules;         /* text */
    uint32_t fired_rules;   /* a bit for each rule */
    uint32_t message;       /* text */
    uint32_t version;       /* text */
    uint32_t host;          /* text */
    uint32_t classes_seen;  /* a bit for each class whose births were hooked */
    uint64_t fault_serial;  /* the call in which the last fault fired */
    uint64_t fault_creation;
    uint64_t subject_serial; /* the call that made the object on which the running call works */
    uint32_t not_stepped;    /* text: why the way out of a fault could not be followed */
    int32_t write_error;     /* why the ledger is incomplete, as an errno */
    /* Signs of life. They are written without the lock, so the checksum leaves them out, and they
     * are 0 once MPI is finalized. */
    uint32_t call_count; /* of all MPI calls */
    uint32_t poll_count; /* of Open MPI's polling loop; counted only while there are rules */
    uint64_t launch;     /* the number of its launch record, or 0; see common/launch_record.h */
    uint32_t command;    /* text: the words of the program */
    uint32_t name;       /* text: the name that the user gave to the job */
    int32_t exit_status;
    uint32_t interpreter;   /* the number of the module that runs Python, or 0 */
    uint32_t inlined_sites; /* a bit for each site whose function has no calls left to hook */
    uint32_t revision;      /* of the shim, see inject/revision.h; 0 before the third */
    uint32_t last_fault;    /* the slot of the latest RECORD_FAULT */
    uint32_t ending;        /* an enum ledger_ending; a `signal` counts before it */
    uint32_t ending_stack;
    uint32_t ending_call; /* text: the call whose error was fatal */
    int32_t ending_error; /* its error, or 0 if Open MPI gave up by itself */
    /* Two more signs of life. */
    uint32_t test_count;    /* of calls such as MPI_Test, which `call_count` leaves out */
    int32_t polling_thread; /* the last thread to add to `poll_count` */
    uint32_t handler_stack; /* of the call that set the error handler which has ended the job */
    char reserved[8];
};

#define LEDGER_STACK_SIGNAL (SIGRTMAX - 3)

enum record_type {
    RECORD_FREE,
    RECORD_TEXT,
    RECORD_STACK,
    RECORD_MODULE,
    RECORD_OBJECT,
    RECORD_HANDLE, /* a further handle to an object that existed already */
    RECORD_IMBALANCE,
    RECORD_MISUSE,
    RECORD_FAULT,
    RECORD_HIT,
    RECORD_WRONG_RESULT,
    RECORD_HISTORY,
    RECORD_WAY_OUT,      /* what one function on a fault's stack did after the fault */
    RECORD_DEATH,        /* a death that may explain another object's fate */
    RECORD_NULL_RELEASE, /* MPI_COMM_NULL was released after a fault */
    RECORD_KEPT_ALIVE,   /* a pending request or a message still holds a freed communicator */
    RECORD_LATE_FREE,    /* the birth of an object that was freed only inside MPI_Finalize */
    RECORD_LOST_OBJECT,  /* of a class whose holders are not known; it has outlived MPI */
    RECORD_SCOPE,     /* from its serial to the next such record's, this scope is the innermost */
    RECORD_INJECTION, /* rules that the program gave to commfault_inject */
    RECORD_FAILED_CHECK, /* the program called commfault_fail */
    RECORD_BIRTH_NUMBER, /* which of the objects or handles from one stack its target was */
    RECORD_SCRIPT_FRAME, /* a line of Python */
    RECORD_LOST_BLOCK, /* plain memory that Open MPI allocated; it has outlived MPI. Uses `lost` */
    RECORD_BAD_RETURN, /* a failed call has broken a promise to its caller */
    RECORD_GROWING_LIST, /* a free list has grown in each round of an audit's repeated call */
    RECORD_HOLDING,      /* a function on a fault's stack pointed at an object when it resumed */
    RECORD_RELEASE,      /* how an object from its stack was given up, before any fault */
    RECORD_DAMAGE,       /* what an error path has left wrong, and may explain a crash */
    RECORD_TYPE_COUNT,
};

enum record_flag {
    FLAG_HAS_HANDLE = 1 << 0, /* the program holds the handle that the object was born for */
    FLAG_INTERNAL = 1 << 1,   /* that handle went to Open MPI's own code */
    FLAG_PREDEFINED = 1 << 2, /* a static object, not an allocated one */
    FLAG_INITIAL = 1 << 3,    /* born while MPI started */
    FLAG_DEAD = 1 << 4,
    FLAG_UNDER_CONSTRUCTION = 1 << 5, /* the call that made it has not ended */
    FLAG_HELD_BY_REQUEST = 1 << 6,    /* a pending request holds it */
    FLAG_ACTIVATED = 1 << 7,
    FLAG_FAULTED = 1 << 8,             /* arose in a call that failed, or in which a fault fired */
    FLAG_REPORTED = 1 << 9,            /* fault: the call returned an error */
    FLAG_SWALLOWED = 1 << 10,          /* fault: the call returned success */
    FLAG_BY_PROGRAM = 1 << 11,         /* the program freed a handle that it did not hold */
    FLAG_SAMPLED = 1 << 12,            /* history: polled, not caught at the write */
    FLAG_OTHER_JOB = 1 << 13,          /* a proc that was spawned or connected to */
    FLAG_LOCAL_COMMUNICATOR = 1 << 14, /* an intercommunicator's local communicator */
    /* The program is not to blame for it: a fault made its free fail, or in a snapshot, something
     * may still free it. */
    FLAG_EXCUSED = 1 << 15,
};

enum module_role {
    MODULE_PROGRAM,
    MODULE_MPI,
    /* Open MPI's Fortran, C++ and Java layers, which call on the program's behalf. */
    MODULE_BINDING,
    MODULE_SYSTEM,
    MODULE_LIBRARY,
    MODULE_ROLE_COUNT,
};

/* Indexes into an object's `edges`. The first EDGE_STRONG_COUNT are the objects that it holds a
 * reference to. The last two hold no reference: they name a communicator's possible owners. */
enum {
    EDGE_STRONG_COUNT = 5,
    EDGE_PARENT = 5,    /* the communicator that it was made from, whose components may keep it */
    EDGE_CONTAINER = 6, /* the window or file that it was made for */
    EDGE_COUNT = 7,
};

/* Why a handle was no longer valid when it was used. */
enum misuse {
    MISUSE_DESTROYED,
    MISUSE_FREED, /* the program had freed it, whether or not the object lived on */
    MISUSE_FINALIZED,
};

/* What was wrong with the way in which a call returned its error. */
enum bad_return {
    BAD_RETURN_FOREIGN_CODE,
    BAD_RETURN_NO_HANDLER,
    BAD_RETURN_HANDLER_REPEATED,
    BAD_RETURN_DEAD_HANDLE,
    BAD_RETURN_HALF_BUILT_HANDLE,
    BAD_RETURN_NO_RECOVERY, /* a later call has failed too */
    BAD_RETURN_COUNT,
};

enum damage {
    DAMAGE_RETURNED_TWICE, /* a request; the stack is that of its first return */
    DAMAGE_STILL_PENDING,  /* a request; the stack is that of its start */
    DAMAGE_COUNT,
};

/* How a global variable of Open MPI's led to an object, before MPI's teardown. The longer the way,
 * the likelier it is that a stale pointer is part of it. */
enum caching {
    CACHED_NEARBY = 1 << 0, /* through other objects alone */
    CACHED_ANYHOW = 1 << 1, /* through plain blocks too */
};

enum holder {
    HOLDER_COMMUNICATORS,
    HOLDER_GROUPS,
    HOLDER_TRANSPORTS,
    HOLDER_OTHERS,
    HOLDER_HANDLES,
    HOLDER_LIBRARY,
    HOLDER_REQUESTS,
    HOLDER_COUNT,
};

struct ledger_event {
    uint8_t type;
    uint8_t kind; /* an object_class, or a site for faults and hits */
    uint16_t flags;
    uint32_t call; /* text */
    uint32_t stack;
    union {
        uint32_t target;     /* handle, imbalance, kept alive: the object */
        uint32_t held_stack; /* hit: of the newest object that the program holds; or 0 */
        int32_t count;       /* object, history: references; others: repeats */
    };
    uint64_t serial;
    union {
        struct {
            uint32_t edges[EDGE_COUNT];
            uint32_t extent;  /* a group's proc references, a proc's rank, or else bytes */
            uint32_t ordinal; /* among the births of its class */
            uint32_t name;    /* text */
        } object;
        struct {
            int32_t excess;
            int32_t expected;
            int32_t actual;
            int32_t holders[HOLDER_COUNT];
        } imbalance;
        struct {
            uint32_t birth_stack;
            uint32_t death_stack;
            uint32_t ordinal;
            uint64_t death_serial;
            uint32_t reason; /* an enum misuse */
        } misuse;
        struct {
            uint32_t stack;
        } late_free;
        struct {
            uint64_t creation; /* equal on all ranks of one collective step; 0 for a local one */
            union {
                uint32_t participants;
                uint32_t stack_hash; /* of an allocation: what a rule's `stack` selects it by */
            };
            uint32_t nth;  /* among this rank's hits of the site in this MPI function */
            uint32_t step; /* which communicator, or allocation, of the call */
            int32_t error;
            union {
                int32_t returned;
                uint32_t is_fatal; /* hit: an error would go to MPI_ERRORS_ARE_FATAL */
            };
            uint32_t operation;   /* text: what fails, at a site that has several functions */
            uint32_t is_optional; /* Open MPI may rightly do without the operation */
            uint32_t is_real;     /* the step failed by itself, and no rule fired */
        } hit;
        struct {
            uint32_t expected; /* text */
            uint32_t actual;   /* text */
        } wrong;
        struct {
            uint32_t ordinal;
            int32_t change;
            uint32_t sequence;
        } history;
        /* Its `stack` is no stack, but the return address at which the function resumed, followed
         * by each instruction that it then ran, once. Those are stored plus one, since readers look
         * one byte back from every address. */
        struct {
            uint32_t fault_stack;
            uint32_t level;   /* 0 for the innermost function, and so on outwards */
            int32_t received; /* what its callee returned */
            /* A bit for each argument register of its first ten calls, and the highest for all
             * later ones. The first has those that held `received`, the second those that it had
             * set to it. */
            uint64_t equal_arguments;
            uint64_t set_arguments;
            uint32_t lends_error; /* it has let a callee read the error through a pointer */
        } way_out;
        struct {
            uint64_t birth_serial;
            uint32_t ordinal;
            uint32_t held_class; /* of an object that it held and that lives on; or CLASS_NONE */
            uint32_t held_ordinal;
        } death;
        struct {
            uint32_t class_name; /* text: as in its descriptor */
            uint32_t size;
            uint32_t call_number; /* among all MPI calls, of the one that made it */
            uint32_t caching;     /* bits of enum caching */
            uint32_t holder;      /* the slot of the lost object that leads to it; or 0 */
            /* The last call that ended with more references to it than it began with, if any. */
            uint32_t retaining_call; /* text */
            uint64_t retaining_serial;
            uint32_t address_hash; /* as in `holding` */
        } lost;
        struct {
            uint32_t name;    /* text; 0 outside any scope */
            uint32_t is_test; /* of pytest, which can run it alone */
        } scope;
        struct {
            uint32_t rules;       /* text */
            uint32_t problem;     /* text: why they were refused */
            uint32_t fired_rules; /* a bit for each */
        } injection;
        struct {
            uint32_t message; /* text */
        } check;
        struct {
            uint32_t number; /* from 1 */
            uint32_t site;   /* a hash of the stack, which is the same in each run */
        } birth;
        struct {
            uint32_t file;     /* text */
            uint32_t function; /* text */
            uint32_t line;
        } script;
        struct {
            uint32_t reason;      /* an enum bad_return */
            int32_t code;         /* that the call returned */
            uint32_t birth_stack; /* of the object in the output handle */
            uint32_t ordinal;     /* of that object */
        } bad_return;
        /* Its `stack` is the fault's, its `serial` that of the object's birth, and its `target` the
         * object, unless that has no record. */
        struct {
            uint32_t level; /* as in `way_out` */
            uint32_t address_hash;
            int32_t register_number; /* DWARF's; or -1 if the pointer is on the stack */
            int32_t offset;          /* these two count bytes from the stack pointer */
            int32_t frame_pointer;
        } holding;
        struct {
            uint32_t stack; /* of the death; 0 if the program has freed its handle in `call` */
        } release;
        struct {
            uint32_t reason; /* an enum damage */
        } damage;
    };
};

struct ledger_chain {
    uint8_t type;
    uint8_t length;
    uint32_t next;
    union {
        uint64_t frames[LEDGER_FRAMES_PER_RECORD];
        char text[LEDGER_TEXT_PER_RECORD];
    };
};

struct ledger_module {
    uint8_t type;
    uint8_t role;
    uint16_t number;
    uint32_t path; /* text */
    uint64_t bias;
    uint32_t build_id_length;
    uint8_t build_id[44];
};

union ledger_record {
    uint8_t type;
    struct ledger_event event;
    struct ledger_chain chain;
    struct ledger_module module;
};

static_assert(sizeof(union ledger_record) == 64, "records are 64 bytes");
static_assert(sizeof(struct ledger_header) == LEDGER_FIRST_SLOT * sizeof(union ledger_record),
              "the header fills whole slots");

/* Whether the program has to free the handle. Predefined objects cost nothing to keep, and few
 * programs free their handles to them. `handle` is the object itself if it was born for it. */
static inline bool program_must_free(const struct ledger_event *handle,
                                     const struct ledger_event *object)
{
    return (handle != object || object->flags & FLAG_HAS_HANDLE) &&
           !(handle->flags & FLAG_INTERNAL) &&
           !(object->flags & (FLAG_PREDEFINED | FLAG_DEAD | FLAG_EXCUSED));
}

/* Folds one slot into a checksum. The header counts with its `checksum` field zeroed. */
static inline uint64_t ledger_checksum(uint64_t sum, const void *slot)
{
    for (size_t at = 0; at < sizeof(union ledger_record); at += sizeof(uint64_t)) {
        uint64_t word;
        __builtin_memcpy(&word, (const char *)slot + at, sizeof word);
        sum = (sum ^ word) * 0x9e3779b97f4a7c15U;
        sum ^= sum >> 29;
    }
    return sum;
}

static inline uint64_t ledger_header_checksum(const struct ledger_header *header)
{
    struct ledger_header copy = *header;
    uint64_t sum = LEDGER_FORMAT;

    copy.checksum = copy.call_count = copy.poll_count = copy.test_count = 0;
    copy.polling_thread = 0;
    for (size_t slot = 0; slot < LEDGER_FIRST_SLOT; slot++)
        sum = ledger_checksum(sum, (const char *)&copy + slot * sizeof(union ledger_record));
    return sum;
}

/* Without a fault, objects count as lost only if this many calls have each left one behind, or if
 * one is left with this many references. */
enum {
    FEWEST_REPEATED_LOSSES = 5
};

/* Under Valgrind, each process also leaves Memcheck's log in a file named PID.HOST plus this
 * suffix. The shim writes the marks into it: when a fault fires, before the list of the blocks
 * lost since the first fault, before the list of all lost blocks, and when MPI is about to end. */
#define MEMCHECK_SUFFIX ".memcheck.xml"
#define MEMCHECK_FAULT_MARK "commfault: fault"
#define MEMCHECK_ADDED_MARK "commfault: added"
#define MEMCHECK_ALL_MARK "commfault: all"
#define MEMCHECK_END_MARK "commfault: end"
