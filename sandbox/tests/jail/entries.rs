//! Which files count as built.

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    only_what_this_build_linked_counts,
    a_failed_build_has_no_executables,
    the_engine_comes_first,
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
