/* What the shim reads without its lock, under ThreadSanitizer. */
#include <pthread.h>

#include "preload/base/lock.h"
#include "preload/checks/quarantine.h"
#include "preload/model/heap_objects.h"
#include "tests/unit/shim_rig.h"

enum {
    THREADS = 6,
    ROUNDS = 3000,
};

static int mistakes;

static void expect(bool is_true)
{
    __atomic_fetch_add(&mistakes, !is_true, __ATOMIC_RELAXED);
}

/* Each thread gets its number, which is also its seed. */
static void run_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];

    for (uintptr_t number = 0; number < THREADS; number++)
        pthread_create(&threads[number], NULL, work, (void *)number);
    for (unsigned number = 0; number < THREADS; number++)
        pthread_join(threads[number], NULL);
    assert_int_equal(mistakes, 0);
}

static void *mark_neighbours(void *number)
{
    for (uintptr_t region = 1; region <= 64; region++) {
        const char *address = (char *)(region << 31) + (uintptr_t)number * 8;
        expect(address_mark(address) == 0);
        block_set_size(address, 8 * region);
        expect(block_noted_size(address) == 8 * region && block_state(address) == BLOCK_PLAIN);
    }
    return NULL;
}

TEST(threads_that_meet_in_a_new_region_lose_no_mark)
{
    run_threads(mark_neighbours);
}

static void *make_and_free_objects(void *number)
{
    unsigned seed = (unsigned)(uintptr_t)number;

    quarantine_keep_blocks(seed % 2);
    for (int round = 0; round < ROUNDS; round++) {
        void *block = malloc(16 + rand_r(&seed) % 64);
        bool is_object = rand_r(&seed) % 2;
        if (is_object) {
            lock_acquire();
            heap_objects_add(block, 0, 16);
            lock_release();
        }
        expect(heap_objects_have(block) == is_object);
        if (is_object) {
            lock_acquire();
            heap_objects_remove(block);
            lock_release();
        }
        if (!quarantine_takes(block))
            free(block);
    }
    return NULL;
}

TEST(free_asks_about_its_block_while_others_change_the_table)
{
    quarantine_start(true);
    run_threads(make_and_free_objects);
    assert_int_equal(count_records(RECORD_MISUSE), 0);
}

static void *kill_handles(void *number)
{
    static char handles[THREADS][8];
    const void *own = handles[(uintptr_t)number];

    for (int round = 0; round < ROUNDS; round++) {
        lock_acquire();
        struct object *object = object_reserve(CLASS_DATATYPE);
        object_list(object, own);
        object_set_dead_handle(object, true);
        lock_release();
        expect(handle_may_be_dead(own));
        for (unsigned other = 0; other < THREADS; other++)
            handle_may_be_dead(handles[other]);
    }
    return NULL;
}

TEST(a_dead_handle_is_seen_while_others_come_and_go)
{
    run_threads(kill_handles);
}

/* The unwinder has to know of the sanitizer. The lock must not, or it would hide our accesses. */
static int start(void **state)
{
    shim.under_sanitizer = true;
    int failed = start_shim(state);
    shim.under_sanitizer = false;
    return failed;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_meet_in_a_new_region_lose_no_mark),
        cmocka_unit_test(free_asks_about_its_block_while_others_change_the_table),
        cmocka_unit_test(a_dead_handle_is_seen_while_others_come_and_go),
    };

    return cmocka_run_group_tests(tests, start, stop_shim);
}
