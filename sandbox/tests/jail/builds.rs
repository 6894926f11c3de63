//! Ordinary Makefiles build unchanged.

use std::fs;
use std::os::unix::fs::MetadataExt;

use chessbench_sandbox::{Jail, cores};

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    subfolders_and_shell_tools,
    parallel_jobs_with_their_output_kept_apart,
    link_options,
    a_profile_guided_build,
    clang,
    other_linkers,
    files_move_and_link_between_folders,
    the_standard_streams_have_names,
    scripts_that_the_build_makes_executable,
    the_output_is_interleaved_and_names_no_folder,
    the_folder_stays_ours,
];

fn assert_runs(folder: &Folder, name: &str) {
    let process = jail().spawn(&program(folder.path.join(name), &[])).unwrap();
    expect(process.stdout(), "uciok");
}

fn subfolders_and_shell_tools() {
    let makefile = "\
SHELL := /bin/bash
CXX := $(shell which ccache python3) g++
OBJECTS := $(patsubst src/%.cpp,build/%.o,$(shell find src -name '*.cpp' | sort))
all:
\t@echo $(shell uname -s) on $(shell nproc) with `$(CXX) --version | head -n 1`
\t$(MAKE) -j4 bin/engine
\tgrep -q processor /proc/cpuinfo
\tsed -i s/x/y/ src/a/one.cpp && touch -d 2001-01-01 stamp
\tinstall -D -m 755 bin/engine out/engine && cp -p out/engine copy && ls -l && rm -r out copy
bin/engine: $(OBJECTS)
\tmkdir -p $(@D) && ar rcs build/all.a $^
\t$(CXX) engine.cpp build/all.a -pthread -o $@
\tstrip $@ && chmod +x $@ && ln -sf $@ link
build/%.o: src/%.cpp
\tmkdir -p $(@D) && $(CXX) -march=native -MMD -pipe -c $< -o $@
";
    let folder = Folder::new(makefile)
        .with("src/a/one.cpp", "int x;")
        .with("src/two.cpp", "#include <cstdint>");
    let build = jail().build(&folder.path, cores().pop()).unwrap();
    assert!(build.succeeded, "{}", build.output);
    assert!(
        build
            .output
            .contains(&format!("Linux on 1 with {}", Jail::new().unwrap().compiler().unwrap()))
    );
    assert!(
        !build.output.contains("denied") && !build.output.contains("implemented"),
        "{}",
        build.output
    );
    assert_eq!(names(&build), ["bin/engine"]);
    assert_eq!(build.executables[0].bytes, fs::read(folder.path.join("bin/engine")).unwrap());
    assert_eq!(fs::metadata(folder.path.join("stamp")).unwrap().mtime(), 978_307_200);
    assert_runs(&folder, "link");
}

fn parallel_jobs_with_their_output_kept_apart() {
    let makefile = "\
MAKEFLAGS += -j2 --output-sync
all: a b
a b:
\t@echo $@; touch $@; until test -e a -a -e b; do sleep 0.01; done; echo $@
";
    let output = Folder::new(makefile).build_ok().output;
    assert!(["a\na\nb\nb\n", "b\nb\na\na\n"].contains(&&*output), "{output}");
}

fn link_options() {
    let folder = Folder::running(&[
        "g++ -O2 -flto -c engine.cpp && gcc-ar rcs engine.a engine.o",
        "g++ -flto=auto engine.a -o lto",
        "g++ -static -s -pthread engine.o -o static",
        "echo \"engine.o -no-pie -o 'with options'\" > options && g++ @options",
        "g++ -static-pie engine.o",
    ]);
    let build = folder.build_ok();
    assert_eq!(names(&build), ["a.out", "with options", "static", "lto"]);
    names(&build).into_iter().for_each(|name| assert_runs(&folder, name));
}

fn a_profile_guided_build() {
    let build = Folder::running(&[
        "g++ -O2 -fprofile-generate -c engine.cpp && g++ -fprofile-generate engine.o -o stage",
        "echo bench | timeout 60 ./stage > /dev/null",
        "g++ -O2 -fprofile-use -Werror=missing-profile -c engine.cpp && g++ engine.o -o engine",
        "g++ -fprofile-generate engine.cpp -o instrumented",
    ])
    .build_ok();
    assert_eq!(names(&build), ["engine", "instrumented", "stage"]);
}

fn clang() {
    let folder =
        Folder::running(&["clang++ -O2 -include cstdint -include stddef.h engine.cpp -o engine"]);
    assert_eq!(names(&folder.build_ok()), ["engine"]);
    assert_runs(&folder, "engine");
}

fn other_linkers() {
    for linker in ["gold", "lld"] {
        let folder = Folder::running(&[
            &format!("g++ -fuse-ld={linker} engine.cpp -o engine"),
            "strip engine",
        ]);
        assert_eq!(names(&folder.build_ok()), ["engine"]);
    }
}

/// `mv` would hide a refusal by copying, so the inode is checked.
fn files_move_and_link_between_folders() {
    Folder::running(&[
        "mkdir -p a/deep b && echo x > a/file && ln -s file a/soft && stat -c %i a/file a/deep > before",
        "ln a/file b/hard && ln a/soft b/soft && ln -L a/soft b/followed && mv a/file a/deep/ b",
        "stat -c %i b/file b/deep | cmp - before",
        "test b/hard -ef b/file -a b/followed -ef b/file -a -L b/soft",
    ])
    .build_ok();
}

fn the_standard_streams_have_names() {
    let line = "@cat engine.cpp | g++ -x c++ /dev/stdin -o engine && bash -c 'cat <(echo a) > /dev/stdout'";
    let build = Folder::running(&[line]).build_ok();
    assert_eq!((&*build.output, names(&build)), ("a\n", vec!["engine"]));
}

fn scripts_that_the_build_makes_executable() {
    let folder = Folder::running(&[
        "! ./written.sh && chmod +x written.sh && ./written.sh",
        "cd $$TMPDIR && echo 'echo made $$((6 * 7))' > made.sh && chmod u+x made.sh && ./made.sh",
        "timeout 0.05 sleep 100; test $$? = 124",
    ]);
    let output =
        folder.with("written.sh", "#!/usr/bin/env bash\necho from a script").build_ok().output;
    assert!(output.contains("from a script\n") && output.contains("made 42\n"), "{output}");
}

fn the_output_is_interleaved_and_names_no_folder() {
    let build = Folder::running(&[
        "@echo 1; echo 2 >&2; echo 3 > /dev/stderr; pwd; realpath Makefile; cat; exit 3",
    ])
    .build();
    assert!(!build.succeeded);
    assert_eq!(build.output, "1\n2\n3\n.\n./Makefile\nmake: *** [Makefile:2: all] Error 3\n");
}

fn the_folder_stays_ours() {
    let folder = Folder::running(&[
        "mkdir sub && echo x > sub/file && chmod 4000 sub/file && chmod 0 sub Makefile .",
        "umask 777 && echo y > masked",
        "ln -s ../canary out && ln -s sub/file in && ./probe try pipe && ! ./probe try socket-file",
    ])
    .with_probe();
    folder.build_ok();
    let owner = fs::metadata(&folder.canary).unwrap();
    for (name, mode) in
        [(".", 0o700), ("sub", 0o700), ("sub/file", 0o600), ("masked", 0o600), ("Makefile", 0o600)]
    {
        let metadata = fs::metadata(folder.path.join(name)).unwrap();
        assert_eq!(
            (metadata.uid(), metadata.gid(), metadata.mode() & 0o7777),
            (owner.uid(), owner.gid(), mode),
            "{name}"
        );
    }
    assert_eq!(folder.read("in"), "x\n");
    assert!(!folder.path.join("out").is_symlink() && !folder.path.join("pipe").exists());
}
