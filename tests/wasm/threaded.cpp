// An engine that leans on all that the runtime must supply. A worker thread searches until a timer
// thread stops it, so its move depends on the clock, on every thread switch and on the random seed.
#include <bits/stdc++.h>
#include <immintrin.h>
#include <poll.h>

#define main zoo_main
#include "zoo.cpp"
#undef main

using namespace std::chrono;

std::mutex lock;
std::condition_variable wake;
std::optional<long> task;  // the milliseconds to search for
bool quitting = false;
Board position;
thread_local std::vector<uint64_t> notes(1, 7);

// Throws on every `go` but that with a movetime.
long budget(const Words& words) {
    try {
        return std::stoi(words.at(1) == "movetime" ? words.at(2) : words.at(1)) * 4 / 5;
    } catch (const std::invalid_argument&) {
        return std::min(number_after(words, position.white ? "wtime" : "btime", 0) / 40, 60L);
    }
}

void search(long ms) {
    std::atomic<bool> stop{false};
    auto start = steady_clock::now();
    std::thread timer([&] {
        std::this_thread::sleep_for(milliseconds(ms));
        stop = true;
    });
    auto legal = std::async(std::launch::async, [] { return position.legal_moves(); }).get();
    uint64_t nodes = 0;
    while (!stop) nodes += perft(position, 1);
    timer.join();
    notes.push_back(_pext_u64(nodes, 0xF0F0F0) ^ std::random_device()());
    Move move = legal[(nodes + notes.back()) % legal.size()];
    auto spent = duration_cast<microseconds>(steady_clock::now() - start).count();
    std::cout << "info nodes " << nodes << " string " << spent << " us at " << time(nullptr)
              << "\nbestmove " << move.text() << std::endl;
}

void work() {
    for (;;) {
        std::unique_lock held(lock);
        wake.wait(held, [] { return task || quitting; });
        if (quitting) return;
        search(*std::exchange(task, std::nullopt));
    }
}

void check_the_runtime() {
    assert(_pext_u64(0xF000000000000ABCull, 0xF000000000000F0Full) == 0xFAC);
    assert(_pdep_u64(0xFAC, 0xF000000000000F0Full) == 0xF000000000000A0Cull);
    assert(_tzcnt_u64(0) == 64 && __builtin_popcountll(~0ull) == 64);
    assert(!std::ifstream("/etc/passwd") && !getenv("PATH"));
    std::unique_lock held(lock);
    assert(wake.wait_for(held, milliseconds(1)) == std::cv_status::timeout);
    held.unlock();
    // Threads that fight over a mutex and the heap, through many slices.
    long total = 0;
    {
        std::vector<std::jthread> rivals;
        for (int i = 0; i < 3; i++)
            rivals.emplace_back([&] {
                for (int n = 0; n < 5000; n++) {
                    auto text = std::to_string(n) + string(40, 'x');
                    std::lock_guard guard(lock);
                    total += text.back() == 'x';
                }
            });
    }
    assert(total == 15000);
    pollfd input{0, POLLIN, 0};
    assert(poll(&input, 1, 1000) == 1);
}

int main() {
    check_the_runtime();
    std::thread worker(work);
    for (string line; std::getline(std::cin, line) && line != "quit";) {
        std::istringstream stream(line);
        Words words{std::istream_iterator<string>(stream), {}};
        std::lock_guard held(lock);
        if (words[0] == "uci") std::cout << "id name Threaded\nuciok" << std::endl;
        if (words[0] == "isready") printf("readyok\n"), fflush(stdout);
        if (words[0] == "position") position = read_position(words);
        if (words[0] == "go") task = budget(words), wake.notify_one();
    }
    std::unique_lock held(lock);
    quitting = true;
    held.unlock();
    wake.notify_one();
    worker.join();
}
