#include "base/threads.h"

#include "base/compiler.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

static void *work(void *argument) {
    Threads *threads = argument;
    pthread_mutex_lock(&threads->lock);
    while (threads->first != NULL || !threads->stopping) {
        Task *task = threads->first;
        if (task == NULL) {
            pthread_cond_wait(&threads->work_arrived, &threads->lock);
            continue;
        }
        threads->first = task->next;
        pthread_mutex_unlock(&threads->lock);
        task->run(task);
        pthread_mutex_lock(&threads->lock);
    }
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

Status threads_start(Threads *threads, size_t count, Error *error) {
    *threads = (Threads){.threads = calloc(count, sizeof(pthread_t))};
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->work_arrived, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 * (size_t)COMPILER_STACK_BYTES);
    sigset_t all, before; /* Workers inherit the mask, so the program's signals go elsewhere. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (threads->threads != NULL && threads->count < count &&
           pthread_create(&threads->threads[threads->count], &attributes, work, threads) == 0) {
        threads->count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (threads->count == count) return STATUS_OK;
    threads_stop(threads);
    return FAIL(error, "UNABLE_TO_ACQUIRE_MEMORY",
                "The system refused to start %zu threads. Ask for fewer in spark.master.", count);
}

void threads_stop(Threads *threads) {
    pthread_mutex_lock(&threads->lock);
    threads->stopping = true;
    pthread_cond_broadcast(&threads->work_arrived);
    pthread_mutex_unlock(&threads->lock);
    for (size_t index = 0; index < threads->count; index++)
        pthread_join(threads->threads[index], NULL);
    free(threads->threads);
    pthread_cond_destroy(&threads->work_arrived);
    pthread_mutex_destroy(&threads->lock);
}

void threads_submit(Threads *threads, Task *task) {
    task->next = NULL;
    pthread_mutex_lock(&threads->lock);
    *(threads->first == NULL ? &threads->first : &threads->last->next) = task;
    threads->last = task;
    pthread_mutex_unlock(&threads->lock);
    pthread_cond_signal(&threads->work_arrived);
}

uint64_t clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
