//! Which files count as built.

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    only_what_this_build_linked_counts,
    a_failed_build_has_no_executables,
    the_engine_comes_first,
    the_program_that_answers_is_the_engine,
];

fn only_what_this_build_linked_counts() {
    let folder =
        Folder::running(&["g++ engine.cpp -o stale"]).with_probe().with("written", "\x7fELF uciok");
    assert_eq!(names(&folder.build_ok()), ["stale"]);
    assert_eq!(names(&folder.build_ok()), ["stale"], "an identical rebuild is a build");
    let makefile = recipe(&[
        "cp stale copied && touch stale && cp probe brought && ln -s stale link",
        "cp written text && chmod +x text written",
        "cp /usr/bin/cat system && strip system && echo uciok >> system",
        "g++ -fPIC -c engine.cpp -o object && g++ -shared object -o library && ld -r object -o partial",
    ]);
    assert_eq!(names(&folder.with("Makefile", &makefile).build_ok()), [""; 0]);
}

fn a_failed_build_has_no_executables() {
    let build = Folder::running(&["g++ engine.cpp -o engine", "false"]).build();
    assert!(!build.succeeded && build.executables.is_empty());
}

fn the_engine_comes_first() {
    let folder = Folder::running(&[
        "g++ -c engine.cpp && g++ engine.o -o $$TMPDIR/x",
        "mkdir -p 'deep/er still' && strip $$TMPDIR/x -o 'deep/er still/Fish 2.0'",
        "g++ -no-pie engine.o -o run_tests",
        "g++ tables.cpp -o generator",
    ]);
    let build = folder.with("tables.cpp", "int main() {}").build_ok();
    assert_eq!(names(&build), ["deep/er still/Fish 2.0", "run_tests", "generator"]);
}

/// Both helpers hold the engine's words, and are linked after it. One even prints them unasked.
fn the_program_that_answers_is_the_engine() {
    let source = r#"
        #include <stdio.h>
        int main() {
            if (KIND == 2) return puts("uciok\nreadyok\nbestmove e2e4") < 0;
            for (char line[99]; KIND == 0 && fgets(line, 99, stdin); fflush(stdout))
                puts(*line == 'u' ? "uciok" : *line == 'i' ? "readyok" : *line == 'g' ? "bestmove e2e4" : "");
            fputs("no uciok", stderr);
        }"#;
    let folder = Folder::running(&[
        "g++ -DKIND=0 main.cpp -o engine",
        "g++ -DKIND=1 main.cpp -o helper",
        "g++ -DKIND=2 main.cpp -o smoke",
    ]);
    assert_eq!(names(&folder.with("main.cpp", source).build_ok()), ["engine", "smoke", "helper"]);
}
