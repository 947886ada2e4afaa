/* Correct programs that use threads, memory and MPI in ways that a preloaded library could break.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "support.h"

/* A coroutine's stack, freed with its guard page still in place. glibc only unmaps such a block. */
static void guard_page(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *stack = NULL;

    expect(posix_memalign(&stack, page, 64 << 20) == 0, "an allocation");
    mprotect(stack, page, PROT_NONE);
    free(stack);
}

static void *make_objects(void *unused)
{
    MPI_Comm copy;
    MPI_Datatype pair;

    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_free(&pair);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* mark: small_stack */
    if (!amount)
        MPI_Comm_free(&copy);
    return unused;
}

static void small_stack(void)
{
    pthread_attr_t smallest;
    pthread_t thread;

    pthread_attr_init(&smallest);
    pthread_attr_setstacksize(&smallest, (size_t)sysconf(_SC_THREAD_STACK_MIN));
    pthread_create(&thread, &smallest, make_objects, NULL);
    pthread_join(thread, NULL);
}

/* Only a table of Open MPI's, which is plain memory, leads to these attributes. */
static void type_attributes(void)
{
    for (int pass = 0; pass < 12; pass++) {
        int key;
        MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
        MPI_Type_set_attr(MPI_INT, key, &rank);
        MPI_Type_free_keyval(&key);
    }
}

enum {
    THREADS = 8,
    SLOTS = 16,
    BLOCKS = 256,
    DEEDS = 20000,
};

struct belongings {
    MPI_Comm parent;
    MPI_Info infos[SLOTS];
    MPI_Datatype types[SLOTS];
    MPI_Group groups[SLOTS];
    unsigned seed;
};

static void *shared_blocks[BLOCKS]; /* any thread frees what another has allocated */

static void release_slot(struct belongings *own, unsigned slot)
{
    if (!own->infos[slot])
        return;
    MPI_Info_free(&own->infos[slot]);
    MPI_Type_free(&own->types[slot]);
    MPI_Group_free(&own->groups[slot]);
}

/* The depth gives the objects many different stacks. */
static void renew_slot(struct belongings *own, unsigned slot, unsigned depth)
{
    MPI_Group whole;

    if (depth > 0) {
        renew_slot(own, slot, depth - 1);
        return;
    }
    release_slot(own, slot);
    MPI_Info_create(&own->infos[slot]);
    MPI_Info_set(own->infos[slot], "key", "value");
    MPI_Type_contiguous((int)slot + 1, MPI_INT, &own->types[slot]);
    MPI_Comm_group(own->parent, &whole);
    MPI_Group_incl(whole, 1, (int[]){0}, &own->groups[slot]);
    MPI_Group_free(&whole);
}

static void *do_deeds(void *belongings)
{
    struct belongings *own = belongings;

    for (int deed = 0; deed < DEEDS; deed++) {
        unsigned choice = (unsigned)rand_r(&own->seed);
        MPI_Comm copy;
        if (choice % 4 == 0)
            renew_slot(own, choice / 4 % SLOTS, choice / 64 % 24);
        if (choice % 512 == 1 && MPI_Comm_dup(own->parent, &copy) == MPI_SUCCESS)
            MPI_Comm_free(&copy);
        for (unsigned index = 0; index < 32; index++) {
            void *block = index % 8 ? malloc(24) : realloc(calloc(1, 8), 8 + choice % 400);
            free(__atomic_exchange_n(&shared_blocks[(choice + index) % BLOCKS], block,
                                     __ATOMIC_ACQ_REL));
        }
    }
    for (unsigned slot = 0; slot < SLOTS; slot++)
        release_slot(own, slot);
    return NULL;
}

static void give_way(int signal_number)
{
    (void)signal_number;
    sched_yield(); /* NOLINT(bugprone-signal-handler): it is a bare system call */
}

/* The amount is the seed. A timer makes threads change places at any instruction. */
static void stress(void)
{
    static struct belongings belongings[THREADS];
    pthread_t threads[THREADS];

    for (unsigned index = 0; index < THREADS; index++) {
        MPI_Comm_dup(MPI_COMM_SELF, &belongings[index].parent);
        belongings[index].seed = (unsigned)amount * THREADS + index;
    }
    signal(SIGALRM, give_way);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (unsigned index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, do_deeds, &belongings[index]);
    /* So that the timer interrupts the workers. */
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    for (unsigned index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    for (unsigned index = 0; index < THREADS; index++)
        MPI_Comm_free(&belongings[index].parent);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(guard_page),
                                                  BEHAVIOUR(small_stack),
                                                  BEHAVIOUR(type_attributes),
                                                  BEHAVIOUR(stress),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_MULTIPLE);
}
