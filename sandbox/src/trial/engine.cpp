// A small engine that is known to be good. It uses the headers and features that models' engines do,
// searches three plies for the king's capture or for material, and knows no special moves.
#include <bits/stdc++.h>
#include <pthread.h>
#include <unistd.h>
#ifdef __linux__
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#endif
#ifdef __x86_64__
#include <immintrin.h>
#endif

// Rank 1 comes first. Each row has eight squares and eight places off the board.
using Board = std::array<char, 128>;
struct Move {
    int from, to;
};

static bool on_board(int square) { return !(square & ~0x77); }
static bool owns(char piece, bool white) { return piece && bool(std::isupper(piece)) == white; }

static Board start() {
    Board board{};
    for (int file = 0; file < 8; file++) {
        board[file] = "RNBQKBNR"[file], board[16 + file] = 'P';
        board[112 + file] = "rnbqkbnr"[file], board[96 + file] = 'p';
    }
    return board;
}

static Board after(Board board, Move move) {
    board[move.to] = std::exchange(board[move.from], 0);
    return board;
}

static std::vector<Move> moves(const Board& board, bool white) {
    static constexpr int lines[] = {1, -1, 16, -16, 15, -15, 17, -17};
    static constexpr int jumps[] = {14, -14, 18, -18, 31, -31, 33, -33};
    std::vector<Move> found;
    for (int from = 0; from < 128; from++) {
        if (!owns(board[from], white)) continue;
        char kind = char(std::tolower(board[from]));
        std::span<const int> steps = kind == 'n' ? jumps : lines;
        if (kind == 'r' || kind == 'b') steps = steps.subspan(kind == 'b' ? 4 : 0, 4);
        for (int step : steps)
            for (int to = from + step; on_board(to) && !owns(board[to], white); to += step) {
                int forward = white ? step : -step;
                if (kind != 'p' || (board[to] ? forward == 15 || forward == 17 : forward == 16))
                    found.push_back({from, to});
                if (board[to] || kind == 'p' || kind == 'n' || kind == 'k') break;
            }
    }
    return found;
}

static int search(const Board& board, bool white, int depth, Move& best) {
    static const std::map<int, int> worth{{0, 0}, {'p', 1}, {'n', 3}, {'b', 3}, {'r', 5}, {'q', 9}, {'k', 1000}};
    int most = INT_MIN / 2;
    for (Move move : moves(board, white)) {
        int gain = worth.at(std::tolower(board[move.to]));
        if (Move reply; depth > 1 && gain < 1000) gain -= search(after(board, move), !white, depth - 1, reply);
        if (gain > most) most = gain, best = move;
    }
    return most;
}

int main() {
    Board board = start();
    bool white = true;
    auto name = [](int square) { return std::string{char('a' + square % 16), char('1' + square / 16)}; };
    auto square = [](const char* text) { return text[0] - 'a' + 16 * (text[1] - '1'); };
    for (std::string line; std::getline(std::cin, line) && line != "quit";) {
        if (line == "uci") std::cout << "id name Trial\nuciok" << std::endl;
        if (line == "isready") std::cout << "readyok" << std::endl;
        if (line.starts_with("position")) {
            board = start(), white = true;
            std::istringstream words(line);
            for (std::string word; words >> word;)
                if (word.size() == 4) board = after(board, {square(&word[0]), square(&word[2])}), white = !white;
        }
        if (line.starts_with("go")) {
            Move best{};
            std::thread([&] { search(board, white, 3, best); }).join();
            std::cout << "bestmove " << name(best.from) << name(best.to) << std::endl;
        }
    }
}
