// Mutexes and condition variables. Each waits on a counter that only rises, as `host_wait` asks.
#include <errno.h>
#include <pthread.h>

#include <atomic>

#include "host.h"

namespace {

// Its owner may lock any mutex again, where a real one might deadlock; only `try_lock` tells the kinds apart.
struct Mutex {
    std::atomic<pthread_t> owner;
    std::atomic<uint32_t> unlocks, waiters;
    uint32_t depth;
    bool recursive;
};
static_assert(sizeof(Mutex) <= sizeof(pthread_mutex_t));

Mutex& open(pthread_mutex_t* mutex) { return *reinterpret_cast<Mutex*>(mutex); }
std::atomic<uint32_t>& counter(void* place) { return *static_cast<std::atomic<uint32_t>*>(place); }

bool take(Mutex& mutex) {
    pthread_t nobody = 0;
    if (!mutex.owner.compare_exchange_strong(nobody, pthread_self())) return false;
    mutex.depth = 1;
    return true;
}

int wait(pthread_cond_t* condition, pthread_mutex_t* mutex, int64_t nanoseconds) {
    uint32_t signals = counter(condition);
    pthread_mutex_unlock(mutex);
    bool late = host_wait(condition, signals, nanoseconds);
    pthread_mutex_lock(mutex);
    return late ? ETIMEDOUT : 0;
}

}  // namespace

extern "C" {

int pthread_mutexattr_init(pthread_mutexattr_t* attributes) { return *attributes = {}, 0; }
int pthread_mutexattr_settype(pthread_mutexattr_t* attributes, int type) { return attributes->__attr = type, 0; }
int pthread_mutexattr_destroy(pthread_mutexattr_t*) { return 0; }
int pthread_mutex_destroy(pthread_mutex_t*) { return 0; }

int pthread_mutex_init(pthread_mutex_t* place, const pthread_mutexattr_t* attributes) {
    *place = {};
    open(place).recursive = attributes && attributes->__attr == PTHREAD_MUTEX_RECURSIVE;
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t* place) {
    Mutex& mutex = open(place);
    if (mutex.owner == pthread_self()) return mutex.depth++, 0;
    if (take(mutex)) return 0;
    mutex.waiters++;
    for (uint32_t seen = mutex.unlocks; !take(mutex); seen = mutex.unlocks) host_wait(&mutex.unlocks, seen, FOREVER);
    mutex.waiters--;
    return 0;
}

int pthread_mutex_trylock(pthread_mutex_t* place) {
    Mutex& mutex = open(place);
    if (mutex.recursive && mutex.owner == pthread_self()) return mutex.depth++, 0;
    return take(mutex) ? 0 : EBUSY;
}

int pthread_mutex_unlock(pthread_mutex_t* place) {
    Mutex& mutex = open(place);
    if (mutex.depth == 0) return EPERM;
    if (--mutex.depth > 0) return 0;
    // No thread switch falls between these three, since there is neither a call nor a loop.
    bool wanted = mutex.waiters > 0;
    mutex.unlocks++;
    mutex.owner = 0;
    // A thread that locks again at once must not starve the others.
    if (wanted) sched_yield();
    return 0;
}

int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t*) { return *condition = {}, 0; }
int pthread_cond_destroy(pthread_cond_t*) { return 0; }
int pthread_cond_broadcast(pthread_cond_t* condition) { return counter(condition)++, 0; }
// POSIX lets more than one waiter wake.
int pthread_cond_signal(pthread_cond_t* condition) { return pthread_cond_broadcast(condition); }
int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) { return wait(condition, mutex, FOREVER); }

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
    const int64_t BILLION = 1000000000;
    timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (deadline->tv_sec > now.tv_sec + BILLION) return wait(condition, mutex, FOREVER);
    if (deadline->tv_sec < now.tv_sec) return wait(condition, mutex, 0);
    int64_t left = (deadline->tv_sec - now.tv_sec) * BILLION + deadline->tv_nsec - now.tv_nsec;
    return wait(condition, mutex, left > 0 ? left : 0);
}

int pthread_once(pthread_once_t* once, void (*function)()) {
    enum : uint32_t { NOT_YET, RUNNING, DONE };
    uint32_t state = NOT_YET;
    if (counter(once).compare_exchange_strong(state, RUNNING)) {
        function();
        counter(once) = DONE;
    } else if (state == RUNNING) {
        host_wait(once, RUNNING, FOREVER);
    }
    return 0;
}
}
