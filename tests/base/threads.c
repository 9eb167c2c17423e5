#include "base/thread.h"
#include "support/allocations.h"
#include "support/test.h"

enum { THREADS = 4, MOST_TASKS = 70 };

typedef struct Caller {
    WeftWorkers *workers;
    int runs[MOST_TASKS]; /* Plain, so that the thread sanitizer checks the pool's ordering. */
    WeftAtomic busy[THREADS];
    WeftAtomic faults;
} Caller;

static void count_task(void *user, uint32_t task, uint32_t worker)
{
    Caller *caller = user;
    if (worker >= THREADS || !weft_atomic_compare_exchange(&caller->busy[worker], 0, 1)) {
        weft_atomic_add(&caller->faults, 1);
        return;
    }
    caller->runs[task]++;
    if (task == 5)
        weft_sleep_ns(100000); /* Long enough that the others stop spinning. */
    weft_atomic_store(&caller->busy[worker], 0);
}

static void call_repeatedly(void *user)
{
    Caller *caller = user;
    for (int round = 0; round < test_rounds(140); round++) {
        const int count = round % MOST_TASKS;
        weft_workers_run(caller->workers, (uint32_t)count, count_task, caller);
        for (int task = 0; task < MOST_TASKS; task++) {
            weft_atomic_add(&caller->faults, caller->runs[task] != (task < count));
            caller->runs[task] = 0;
        }
    }
}

static void test_each_task_runs_once_with_several_callers(void **state)
{
    (void)state;
    for (uint32_t size = 1; size <= THREADS; size++) {
        WeftError err;
        WeftWorkers *workers;
        assert_ok(weft_workers_create(size, &workers, &err), &err);
        Caller callers[3];
        WeftThread *threads[3];
        for (int i = 0; i < 3; i++) {
            callers[i] = (Caller){.workers = workers};
            assert_ok(weft_thread_start(call_repeatedly, &callers[i], &threads[i], &err), &err);
        }
        for (int i = 0; i < 3; i++)
            weft_thread_join(threads[i]);
        weft_workers_destroy(workers);
        for (int i = 0; i < 3; i++)
            assert_int_equal(weft_atomic_load(&callers[i].faults), 0);
    }
}

static void meet_task(void *user, uint32_t task, uint32_t worker)
{
    (void)task;
    (void)worker;
    weft_atomic_add(user, 1);
    while (weft_atomic_load(user) < THREADS)
        weft_sleep_ns(10000);
}

/* The tasks finish only if every thread has woken and taken one. */
static void test_sleeping_workers_all_wake(void **state)
{
    (void)state;
    WeftError err;
    WeftWorkers *workers;
    assert_ok(weft_workers_create(THREADS, &workers, &err), &err);
    for (int round = 0; round < 20; round++) {
        weft_sleep_ns(round * 20000);
        WeftAtomic arrived = {0};
        weft_workers_run(workers, THREADS, meet_task, &arrived);
        assert_int_equal(weft_atomic_load(&arrived), THREADS);
    }
    weft_workers_destroy(workers);
}

static WeftStatus create_workers(void *user, WeftError *err)
{
    (void)user;
    WeftWorkers *workers;
    const WeftStatus status = weft_workers_create(THREADS, &workers, err);
    weft_workers_destroy(workers);
    return status;
}

static void test_a_pool_that_cannot_start(void **state)
{
    (void)state;
    test_each_allocation_failing(create_workers, NULL);
    assert_true(weft_core_count() >= 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_task_runs_once_with_several_callers),
        cmocka_unit_test(test_sleeping_workers_all_wake),
        cmocka_unit_test(test_a_pool_that_cannot_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
