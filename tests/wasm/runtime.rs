//! What every module is built and run with: our C++ runtime, and one version of wasmtime.

use std::{fs, path::Path, process::Command};

use crate::common::{Bench, assert_says, install_wasm_toolchain};

const RUNTIME: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sandbox/runtime");
const HEADERS: [&str; 5] = ["__errno.h", "immintrin.h", "pthread.h", "sys/resource.h", "unistd.h"];

#[test]
fn the_recorded_wasmtime_is_the_pinned_one() {
    let pin = format!("wasmtime = {{ version = \"={}\"", sandbox::wasm::rules(0).wasmtime);
    assert_says(include_str!("../../Cargo.toml"), &pin);
}

#[test]
fn the_runtime_compiles_without_a_warning() {
    let toolchain = install_wasm_toolchain();
    let bin = Path::new(toolchain["folder"].as_str().unwrap()).join("bin");
    // The toolchain drops -Werror, and takes our headers for the system's unless told otherwise.
    let warnings = |compiler: &str, standard: &str, source: &Path| {
        let mut clang = Command::new(bin.join(compiler));
        clang.args([standard, "-fsyntax-only", "-Wall", "-Wextra", "-Wshadow"]);
        clang.args(HEADERS.map(|header| format!("--no-system-header-prefix={header}")));
        let output = clang.arg(source).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    };

    let bench = Bench::new();
    let includes = HEADERS.map(|header| format!("#include <{header}>\n")).concat();
    assert_eq!(warnings("gcc", "-std=c11", &bench.write("headers.c", &includes)), "");
    let mut sources = vec![bench.write("headers.cpp", &includes)];
    sources.extend(fs::read_dir(RUNTIME).unwrap().map(|entry| entry.unwrap().path()));
    for source in sources.iter().filter(|path| path.extension().is_some_and(|end| end == "cpp")) {
        assert_eq!(warnings("g++", "-std=c++23", source), "", "{source:?}");
    }
    let careless = bench.write("careless.cpp", "void f(int spare) {}");
    assert_says(&warnings("g++", "-std=c++23", &careless), "unused parameter");
}
