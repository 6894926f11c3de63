// A UCI engine that knows no chess. It recites a script, in the manner that its arguments give.
// README.md describes them.
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

using std::string;
using Words = std::vector<string>;

Words split(std::istream&& text) { return {std::istream_iterator<string>(text), {}}; }

void say(const string& line) {
    puts(line.c_str());
    fflush(stdout);
}

// Works until the process has used this much more CPU time.
void spin(double ms, int threads) {
    std::clock_t end = std::clock() + ms * CLOCKS_PER_SEC / 1000;
    auto work = [end] {
        while (std::clock() < end) {}
    };
    std::vector<std::thread> helpers;
    while (--threads > 0) helpers.emplace_back(work);
    work();
    for (std::thread& helper : helpers) helper.join();
}

void think(const string& manner, const string& value) {
    prctl(PR_SET_NAME, "thinking");
    if (manner == "sleep") usleep(1000 * std::stoi(value));
    if (manner == "spin" || manner == "busy") spin(std::stod(value), 1);
    if (manner == "threads") spin(std::stod(value), 8);
    while (manner == "wait" && !std::ifstream(value)) usleep(5000);
}

int main(int argc, char** argv) {
    string manner = argc > 2 ? argv[1] : "", value = argc > 2 ? argv[2] : "";
    Words script = {"g1f3", "g8f6", "f3g1", "f6g8"};
    if (manner == "script") script = split(std::ifstream(value));
    if (script.empty()) {
        std::cerr << "cannot read " << value << std::endl;
        return 1;
    }

    if (manner == "busy") std::thread(spin, 60000, 1).detach();

    std::atomic<bool> searching{false};
    size_t ply = 0;
    for (string line; std::getline(std::cin, line) && line != "quit";) {
        Words words = split(std::istringstream(line));
        if (line == "uci") {
            say("id name Actor\noption name Script type string default <empty>\nuciok");
        } else if (line == "ucinewgame") {
            if (manner == "warm-up") usleep(1000 * std::stoi(value));
        } else if (line == "isready") {
            say("readyok");
        } else if (line.rfind("setoption name Script value ", 0) == 0) {
            script.assign(words.begin() + 4, words.end());
        } else if (line.rfind("position", 0) == 0) {
            size_t moves = line.find(" moves ");
            ply = moves == string::npos ? 0 : split(std::istringstream(line.substr(moves))).size() - 1;
        } else if (line.rfind("go", 0) == 0 && manner != "straggle") {
            think(manner, value);
            say("bestmove " + script[ply % script.size()]);
        } else if (line.rfind("go", 0) == 0 && !searching.exchange(true)) {
            std::thread([&, ply] {
                spin(5, 1);
                say("bestmove " + script[ply % script.size()]);
                spin(std::stod(value), 1);
                searching = false;
            }).detach();
        }
    }
    _exit(0);
}
