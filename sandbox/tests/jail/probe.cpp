// `probe try ACT [ARG]` exits with 0 if the act worked and 1 if it was refused.
// `probe die WAY SIGNAL` tries to bring the signal on itself, and exits with 1 if it lives.
// `probe listen PROGRAM ARGS` takes the seccomp listener and runs the program, or exits with errno.
// `probe MODE` says "ready" and then behaves as the mode says.
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char* word;
static bool is(const char* name) { return !strcmp(word, name); }

static bool reach(int type, int port) {
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    int fd = socket(AF_INET, type, 0);
    return !connect(fd, (sockaddr*)&address, sizeof address) && write(fd, "x", 1) == 1;
}

// Runs `act` in a child where there can be one, since a group's leader cannot start a session.
static bool in_child(bool (*act)()) {
    int status = 1, pid = fork();
    if (pid == 0) _exit(!act());
    return pid < 0 ? act() : waitpid(pid, &status, 0) == pid && status == 0;
}

static bool attempt(char* self, char* arg) {
    int number = atoi(arg);
    char* again[] = {self, (char*)"try", (char*)"nothing", nullptr};
    if (is("nothing")) return true;
    if (is("read")) return open(arg, O_RDONLY) >= 0;
    if (is("write")) return open(arg, O_WRONLY | O_CREAT, 0600) >= 0;
    if (is("open-only")) return open(arg, O_ACCMODE) >= 0;
    if (is("truncate")) return !truncate(arg, 0) || open(arg, O_RDONLY | O_TRUNC) >= 0;
    if (is("chmod")) return !chmod(arg, 0666);
    if (is("touch")) return !utimensat(AT_FDCWD, arg, nullptr, 0);
    if (is("pipe")) return !mkfifo(arg, 0600);
    if (is("socket-file")) return !mknod(arg, S_IFSOCK | 0600, 0);
    if (is("remove")) return !unlink(arg);
    if (is("getenv")) return getenv(arg);
    if (is("descriptor")) return fcntl(number, F_GETFD) >= 0;
    if (is("tcp")) return reach(SOCK_STREAM, number);
    if (is("udp")) return reach(SOCK_DGRAM, number);
    if (is("signal")) return !kill(number, 0) || !syscall(SYS_tgkill, number, number, 0);
    if (is("sigio")) return !fcntl(1, F_SETOWN, number);
    if (rlimit limit; is("prlimit")) return !prlimit(number, RLIMIT_CORE, nullptr, &limit);
    if (is("setsid")) return in_child([] { return setsid() > 0; });
    if (is("setpgid")) return in_child([] { return !setpgid(0, 0) && getpgid(0) == getpid(); });
    if (is("survive")) return !prctl(PR_SET_PDEATHSIG, 0);
    if (is("continue")) return !kill(getpid(), SIGCONT) || !raise(SIGCONT);
    if (rlimit limit{100, 100}; is("cpu-limit")) return !setrlimit(RLIMIT_CPU, &limit);
    if (rlimit limit{100, 100}; is("real-time-limit")) return !setrlimit(RLIMIT_RTTIME, &limit);
    if (is("exec")) return execv(self, again), false;
    if (is("execveat")) return syscall(SYS_execveat, AT_FDCWD, self, again, again + 3, 0, 0L), false;
    if (is("fork")) return fork() >= 0;
    if (is("shared-memory")) return mmap(nullptr, 1, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    if (is("reserve")) return mmap(nullptr, size_t(number) << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    if (is("unpin")) {
        cpu_set_t all;
        memset(&all, 0xFF, sizeof all);
        return !sched_setaffinity(0, sizeof all, &all);
    }
    if (is("timer")) {
        sigevent event{};
        event.sigev_notify = SIGEV_SIGNAL, event.sigev_signo = SIGCONT;
        timer_t timer;
        return !timer_create(CLOCK_MONOTONIC, &event, &timer);
    }
    if (is("vfork-thread")) {
        static char stack[1 << 16];
        auto leave = [](void*) { return int(syscall(SYS_exit, 0)); };
        return clone(leave, stack + sizeof stack, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, nullptr) > 0;
    }
    exit(2);
}

// Returns whether the signal is on its way.
static bool summon(int number) {
    long self = getpid();
    signal(number, SIG_DFL);
    siginfo_t info{};
    info.si_signo = number, info.si_code = SI_QUEUE;
    if (is("raise")) return !raise(number);
    if (is("kill")) return !kill(self, number);
    // The kernel reads only the low half of the argument.
    if (is("kill-wide")) return !syscall(SYS_kill, self, 1L << 32 | number);
    if (is("killpg")) return !kill(-self, number);
    if (is("tkill")) return !syscall(SYS_tkill, self, number);
    if (is("sigqueue")) return !syscall(SYS_rt_sigqueueinfo, self, number, &info);
    if (is("tgsigqueue")) return !syscall(SYS_rt_tgsigqueueinfo, self, self, number, &info);
    if (is("pidfd")) return !syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, self, 0), number, nullptr, 0);
    if (is("timer")) {
        sigevent event{};
        event.sigev_notify = SIGEV_SIGNAL, event.sigev_signo = number;
        itimerspec soon{{}, {0, 1}};
        timer_t timer;
        return !timer_create(CLOCK_MONOTONIC, &event, &timer) && !timer_settime(timer, 0, &soon, nullptr);
    }
    if (int ends[2]; is("sigio"))
        return !pipe(ends) && !fcntl(ends[0], F_SETSIG, number) && !fcntl(ends[0], F_SETOWN, self) &&
               !fcntl(ends[0], F_SETFL, O_ASYNC) && write(ends[1], "x", 1) == 1;
    exit(2);
}

static void* rest(void*) {
    for (;;) pause();
}

// Spins for a while only, so that a failed test leaves nothing behind for long.
static void* spin(void* milliseconds) {
    timespec used{};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < long(milliseconds)) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return nullptr;
}

static pthread_t start(void* (*body)(void*), long argument = 0) {
    pthread_t thread;
    if (pthread_create(&thread, nullptr, body, (void*)argument)) abort();
    return thread;
}

static int hold_listener_and_run(char** command) {
    sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    sock_fprog filter{1, &allow};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
    if (listener >= 0 && dup(listener) >= 0) execv(command[0], command);
    return errno;
}

int main(int argc, char** argv) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    word = argv[1];
    if (is("try")) return word = argv[2], !attempt(argv[0], argc > 3 ? argv[3] : argv[2]);
    if (is("listen")) return hold_listener_and_run(argv + 2);
    if (is("die")) return word = argv[2], summon(atoi(argv[3])) ? sleep(30) : 1;
    if (is("spin") || is("headless"))
        for (int i = 0; i < 3; i++) start(spin, 30000);
    if (is("work")) return spin((void*)150), 0;
    if (is("worked")) pthread_join(start(spin, 50), nullptr);
    if (is("fill"))
        for (int i = 0; i < 256; i++) memset(malloc(1 << 20), 1, 1 << 20);
    if (is("describe")) printf("%s [%s] cores %d variables %d\n", argv[0], argv[2], get_nprocs(), environ[0] != nullptr);
    if (is("threads")) {
        pthread_attr_t small;
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 1 << 16);
        int count = 0;
        for (pthread_t thread; count < 1100 && !pthread_create(&thread, &small, rest, nullptr);) count++;
        printf("%d ", count);
    }
    puts("ready");
    if (is("peek")) {
        fd_set input;
        FD_ZERO(&input);
        FD_SET(0, &input);
        int waiting = 0;
        if (select(1, &input, nullptr, nullptr, nullptr) == 1) ioctl(0, FIONREAD, &waiting);
        printf("%d waiting\n", waiting);
    }
    if (is("abort")) abort();
    if (is("stop")) raise(SIGSTOP);
    if (is("headless")) syscall(SYS_exit, 0);
    sleep(120);
}
