// Simple UCI chess engine: mailbox board, alpha-beta with quiescence search.
#include <bits/stdc++.h>
using namespace std;

enum { EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING };
const int INF = 1000000, MATE = 100000, MAX_PLY = 64;
const int VALUE[7] = {0, 100, 310, 325, 500, 900, 0};
const string PIECE_CHARS = ".pnbrqk";
const string START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

// {file, rank} steps. The first four king directions are straight, the rest diagonal.
const int KING_DIR[8][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {1, -1}, {-1, 1}, {-1, -1}};
const int KNIGHT_DIR[8][2] = {{1, 2}, {2, 1}, {2, -1}, {1, -2}, {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}};

struct Move {
    int from = 0, to = 0, promo = 0, score = 0;
    bool operator==(const Move& o) const { return from == o.from && to == o.to && promo == o.promo; }
};

// Squares: a1 = 0, h8 = 63. White pieces are positive, black pieces negative.
struct Board {
    signed char sq[64] = {};
    int side = 1;    // 1 = white, -1 = black
    int castle = 0;  // 1 = K, 2 = Q, 4 = k, 8 = q
    int ep = -1;
    int halfmove = 0;
    int king[2] = {4, 60};
};

vector<uint64_t> gameHistory;  // hashes of the positions before the current one
chrono::steady_clock::time_point startTime;
long long timeLimit, nodes;
bool stopped;

inline bool onBoard(int f, int r) { return f >= 0 && f < 8 && r >= 0 && r < 8; }

int toInt(const string& s, int fallback) {
    try {
        return stoi(s);
    } catch (const exception&) {
        return fallback;
    }
}

uint64_t hashBoard(const Board& b) {
    return hash<string_view>()(string_view((const char*)b.sq, 64)) + b.castle * 2 + (b.side > 0);
}

Board parseFen(const string& fen) {
    Board b;
    istringstream in(fen);
    string pieces, side, castle, ep, half;
    in >> pieces >> side >> castle >> ep >> half;
    int f = 0, r = 7;
    for (char c : pieces) {
        if (c == '/') { f = 0; r--; continue; }
        if (isdigit(c)) { f += c - '0'; continue; }
        size_t type = PIECE_CHARS.find(tolower(c));
        if (type == string::npos || !onBoard(f, r)) continue;
        b.sq[r * 8 + f] = isupper(c) ? (int)type : -(int)type;
        if (type == KING) b.king[isupper(c) ? 0 : 1] = r * 8 + f;
        f++;
    }
    b.side = side == "b" ? -1 : 1;
    for (int i = 0; i < 4; i++)
        if (castle.find("KQkq"[i]) != string::npos) b.castle |= 1 << i;
    if (ep.size() == 2) b.ep = (ep[1] - '1') * 8 + (ep[0] - 'a');
    b.halfmove = toInt(half, 0);
    return b;
}

string moveToString(const Move& m) {
    string s = {char('a' + m.from % 8), char('1' + m.from / 8), char('a' + m.to % 8), char('1' + m.to / 8)};
    if (m.promo) s += PIECE_CHARS[m.promo];
    return s;
}

bool attacked(const Board& b, int s, int by) {
    int f = s % 8, r = s / 8;
    for (int df : {-1, 1})
        if (onBoard(f + df, r - by) && b.sq[(r - by) * 8 + f + df] == by * PAWN) return true;
    for (auto& d : KNIGHT_DIR)
        if (onBoard(f + d[0], r + d[1]) && b.sq[s + d[1] * 8 + d[0]] == by * KNIGHT) return true;
    for (int i = 0; i < 8; i++) {
        for (int n = 1;; n++) {
            int nf = f + KING_DIR[i][0] * n, nr = r + KING_DIR[i][1] * n;
            if (!onBoard(nf, nr)) break;
            int p = b.sq[nr * 8 + nf] * by;
            if (p == EMPTY) continue;
            if (p == QUEEN || p == (i < 4 ? ROOK : BISHOP) || (p == KING && n == 1)) return true;
            break;
        }
    }
    return false;
}

bool inCheck(const Board& b, int side) { return attacked(b, b.king[side > 0 ? 0 : 1], -side); }

void addPawnMove(vector<Move>& moves, int from, int to) {
    if (to < 8 || to >= 56) {
        for (int p = QUEEN; p >= KNIGHT; p--) moves.push_back({from, to, p});
    } else {
        moves.push_back({from, to});
    }
}

// Pseudo-legal moves; the caller rejects those that leave the king in check.
vector<Move> generateMoves(const Board& b, bool capturesOnly) {
    vector<Move> moves;
    moves.reserve(48);
    int us = b.side;
    for (int s = 0; s < 64; s++) {
        int p = b.sq[s] * us, f = s % 8, r = s / 8;
        if (p <= 0) continue;
        if (p == PAWN) {
            if (r == 0 || r == 7) continue;
            int to = s + 8 * us;
            if (!b.sq[to] && (!capturesOnly || to < 8 || to >= 56)) {
                addPawnMove(moves, s, to);
                if (r == (us > 0 ? 1 : 6) && !b.sq[to + 8 * us]) moves.push_back({s, to + 8 * us});
            }
            for (int df : {-1, 1})
                if (onBoard(f + df, r) && (b.sq[to + df] * us < 0 || to + df == b.ep))
                    addPawnMove(moves, s, to + df);
            continue;
        }
        for (int i = (p == BISHOP ? 4 : 0); i < (p == ROOK ? 4 : 8); i++) {
            const int* d = p == KNIGHT ? KNIGHT_DIR[i] : KING_DIR[i];
            for (int nf = f + d[0], nr = r + d[1]; onBoard(nf, nr); nf += d[0], nr += d[1]) {
                int to = nr * 8 + nf, target = b.sq[to] * us;
                if (target > 0) break;
                if (target < 0 || !capturesOnly) moves.push_back({s, to});
                if (target < 0 || p == KNIGHT || p == KING) break;
            }
        }
    }
    int k = us > 0 ? 4 : 60, rights = us > 0 ? b.castle & 3 : b.castle >> 2;
    if (!capturesOnly && rights && b.sq[k] == us * KING && !attacked(b, k, -us)) {
        if ((rights & 1) && !b.sq[k + 1] && !b.sq[k + 2] && !attacked(b, k + 1, -us))
            moves.push_back({k, k + 2});
        if ((rights & 2) && !b.sq[k - 1] && !b.sq[k - 2] && !b.sq[k - 3] && !attacked(b, k - 1, -us))
            moves.push_back({k, k - 2});
    }
    return moves;
}

Board makeMove(Board b, const Move& m) {
    int us = b.side, p = abs(b.sq[m.from]);
    b.halfmove = (p == PAWN || b.sq[m.to]) ? 0 : b.halfmove + 1;
    if (p == PAWN && m.to == b.ep) b.sq[m.to - 8 * us] = EMPTY;
    b.ep = (p == PAWN && abs(m.to - m.from) == 16) ? m.from + 8 * us : -1;
    b.sq[m.to] = us * (m.promo ? m.promo : p);
    b.sq[m.from] = EMPTY;
    if (p == KING) {
        b.king[us > 0 ? 0 : 1] = m.to;
        b.castle &= us > 0 ? 12 : 3;
        if (m.to - m.from == 2) swap(b.sq[m.from + 3], b.sq[m.from + 1]);
        if (m.from - m.to == 2) swap(b.sq[m.from - 4], b.sq[m.from - 1]);
    }
    const int corners[4] = {7, 0, 63, 56};
    for (int i = 0; i < 4; i++)
        if (m.from == corners[i] || m.to == corners[i]) b.castle &= ~(1 << i);
    b.side = -us;
    return b;
}

vector<Move> legalMoves(const Board& b) {
    vector<Move> legal;
    for (const Move& m : generateMoves(b, false))
        if (!inCheck(makeMove(b, m), b.side)) legal.push_back(m);
    return legal;
}

// Material plus a piece-square formula, from the side to move's point of view.
int evaluate(const Board& b) {
    int material = 0;
    for (int s = 0; s < 64; s++)
        if (abs(b.sq[s]) > PAWN) material += VALUE[abs(b.sq[s])];
    bool endgame = material < 2700;
    int score = 0;
    for (int s = 0; s < 64; s++) {
        if (!b.sq[s]) continue;
        int p = abs(b.sq[s]), color = b.sq[s] > 0 ? 1 : -1;
        int f = s % 8, r = color > 0 ? s / 8 : 7 - s / 8;
        int fileCenter = min(f, 7 - f), center = fileCenter + min(r, 7 - r);
        int v = VALUE[p];
        switch (p) {
            case PAWN: v += endgame ? r * r * 3 : (r - 1) * (1 + fileCenter * fileCenter); break;
            case KNIGHT: v += center * 9 - 30; break;
            case BISHOP: v += center * 4 - (r == 0 ? 20 : 8); break;
            case ROOK: v += fileCenter * 3 + (r == 6 ? 18 : 0); break;
            case QUEEN: v += center * 2; break;
            case KING: v += endgame ? center * 10 : (fileCenter <= 1 || f == 2 ? 28 : 0) - r * 22; break;
        }
        score += color * v;
    }
    return score * b.side;
}

long long elapsedMs() {
    return chrono::duration_cast<chrono::milliseconds>(chrono::steady_clock::now() - startTime).count();
}

bool outOfTime() {
    if ((++nodes & 1023) == 0 && elapsedMs() >= timeLimit) stopped = true;
    return stopped;
}

void orderMoves(const Board& b, vector<Move>& moves) {
    for (Move& m : moves) {
        m.score = VALUE[m.promo];
        if (b.sq[m.to]) m.score += 10 * VALUE[abs(b.sq[m.to])] - abs(b.sq[m.from]);
    }
    sort(moves.begin(), moves.end(), [](const Move& x, const Move& y) { return x.score > y.score; });
}

int quiescence(const Board& b, int alpha, int beta) {
    if (outOfTime()) return 0;
    int standPat = evaluate(b);
    if (standPat >= beta) return beta;
    alpha = max(alpha, standPat);
    vector<Move> moves = generateMoves(b, true);
    orderMoves(b, moves);
    for (const Move& m : moves) {
        Board next = makeMove(b, m);
        if (inCheck(next, b.side)) continue;
        int score = -quiescence(next, -beta, -alpha);
        if (stopped) return 0;
        if (score >= beta) return beta;
        alpha = max(alpha, score);
    }
    return alpha;
}

int alphaBeta(const Board& b, int depth, int ply, int alpha, int beta) {
    if (outOfTime()) return 0;
    if (b.halfmove >= 100) return 0;
    uint64_t key = hashBoard(b);
    int n = gameHistory.size();
    for (int i = 2; i <= min(n, b.halfmove); i += 2)
        if (gameHistory[n - i] == key) return 0;

    bool check = inCheck(b, b.side);
    if (check) depth++;
    if (depth <= 0 || ply >= MAX_PLY) return quiescence(b, alpha, beta);

    vector<Move> moves = generateMoves(b, false);
    orderMoves(b, moves);
    bool anyLegal = false;
    for (const Move& m : moves) {
        Board next = makeMove(b, m);
        if (inCheck(next, b.side)) continue;
        anyLegal = true;
        gameHistory.push_back(key);
        int score = -alphaBeta(next, depth - 1, ply + 1, -beta, -alpha);
        gameHistory.pop_back();
        if (stopped) return 0;
        if (score >= beta) return beta;
        alpha = max(alpha, score);
    }
    if (!anyLegal) return check ? -MATE + ply : 0;
    return alpha;
}

string findBestMove(const Board& b, int maxDepth) {
    vector<Move> moves = legalMoves(b);
    if (moves.empty()) return "0000";
    orderMoves(b, moves);
    nodes = 0;
    stopped = false;
    gameHistory.push_back(hashBoard(b));
    for (int depth = 1; depth <= maxDepth; depth++) {
        int alpha = -INF, best = 0;
        for (int i = 0; i < (int)moves.size(); i++) {
            int score = -alphaBeta(makeMove(b, moves[i]), depth - 1, 1, -INF, -alpha);
            if (stopped) break;
            if (score > alpha) { alpha = score; best = i; }
        }
        // Keep the best move in front so the next iteration searches it first.
        rotate(moves.begin(), moves.begin() + best, moves.begin() + best + 1);
        if (stopped) break;
        cout << "info depth " << depth << " score cp " << alpha << " nodes " << nodes << " time "
             << elapsedMs() << " pv " << moveToString(moves[0]) << endl;
        if (abs(alpha) > MATE - 1000 || moves.size() == 1) break;
    }
    gameHistory.pop_back();
    return moveToString(moves[0]);
}

void handlePosition(Board& board, istringstream& in) {
    string token, fen;
    while (in >> token && token != "moves") {
        if (token == "startpos") fen = START_FEN;
        else if (token != "fen") fen += token + " ";
    }
    board = parseFen(fen);
    gameHistory.clear();
    while (in >> token) {
        for (const Move& m : legalMoves(board)) {
            if (moveToString(m) != token) continue;
            gameHistory.push_back(hashBoard(board));
            board = makeMove(board, m);
            break;
        }
    }
}

void handleGo(const Board& board, istringstream& in) {
    startTime = chrono::steady_clock::now();
    map<string, int> args;
    string token, previous;
    while (in >> token) {
        args[previous] = toInt(token, 0);
        previous = token;
    }
    string timeKey = board.side > 0 ? "wtime" : "btime";
    if (args.count("movetime")) {
        timeLimit = args["movetime"] - 20;
    } else if (args.count(timeKey)) {
        int remaining = args[timeKey], inc = args[board.side > 0 ? "winc" : "binc"];
        timeLimit = min(remaining / 30 + inc / 2, remaining / 2 - 20);
    } else {
        timeLimit = 3000;
    }
    timeLimit = max(timeLimit, 1LL);
    string best = findBestMove(board, args.count("depth") ? args["depth"] : MAX_PLY);
    cout << "bestmove " << best << endl;
}

int main() {
    Board board = parseFen(START_FEN);
    string line;
    while (getline(cin, line)) {
        istringstream in(line);
        string cmd;
        in >> cmd;
        if (cmd == "uci") {
            cout << "id name ClubMate 1.0\nid author AI\nuciok" << endl;
        } else if (cmd == "isready") {
            cout << "readyok" << endl;
        } else if (cmd == "ucinewgame") {
            board = parseFen(START_FEN);
            gameHistory.clear();
        } else if (cmd == "position") {
            handlePosition(board, in);
        } else if (cmd == "go") {
            handleGo(board, in);
        } else if (cmd == "quit") {
            break;
        }
    }
    return 0;
}
