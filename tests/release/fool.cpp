// An engine that knows only the fool's mate. As WebAssembly it links no library, so that a frozen
// home is small and holds nobody else's code.
#ifdef __wasm__
#define WASI(name) extern "C" __attribute__((import_module("wasi_snapshot_preview1"), import_name(name)))
struct Buffer { const char *bytes; unsigned length; };
WASI("fd_read") int fd_read(int, const Buffer &, unsigned, unsigned &);
WASI("fd_write") int fd_write(int, const Buffer &, unsigned, unsigned &);
static bool get(char &letter) { unsigned done = 0; fd_read(0, {&letter, 1}, 1, done); return done; }
static bool put(char letter) { unsigned done = 0; fd_write(1, {&letter, 1}, 1, done); return done; }
#else
#include <unistd.h>
static bool get(char &letter) { return read(0, &letter, 1) == 1; }
static bool put(char letter) { return write(1, &letter, 1) == 1; }
#endif

static void say(const char *text) {
    while (*text && put(*text)) text++;
}

// A command is known by its first letter, and `position startpos moves ...` by its spaces.
static void play() {
    const char *moves[] = {"bestmove f2f3\n", "bestmove e7e5\n", "bestmove g2g4\n", "bestmove d8h4\n"};
    int played = 0;
    for (char first, letter; get(first) && first != 'q';) {
        int length = 1, spaces = 0;
        for (; get(letter) && letter != '\n'; length++) spaces += letter == ' ';
        if (first == 'u' && length == 3) say("id name fool\nuciok\n");
        if (first == 'i') say("readyok\n");
        if (first == 'p') played = spaces > 2 ? spaces - 2 : 0;
        if (first == 'g') say("info depth 1 score cp 7\n"), say(moves[played % 4]);
    }
}

#ifdef __wasm__
extern "C" void _start() { play(); }
#else
int main() { play(); }
#endif
