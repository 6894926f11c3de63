//! A broken toolchain is never a model's fault. Each command here sees a copy of one part of the
//! toolchain in the real one's place, and the test breaks and mends that copy.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use serde_json::json;

use crate::common::{
    Bench, Printed,
    model::{Mock, Response},
};

const SOURCE: &str = "#include <bits/stdc++.h>\nint main() {}\n";

struct Machine {
    bench: Bench,
    /// The file or folder that the copy stands in for.
    original: PathBuf,
    /// The file that breaks, and what it holds while it works.
    part: (PathBuf, Vec<u8>),
}

impl Machine {
    /// One on which `file` can break: the whole of `original`, or a file in that folder.
    fn new(original: &Path, file: &Path) -> Machine {
        let bench = Bench::without_stockfish();
        let copy = bench.path("copy");
        assert!(Command::new("cp").arg("-R").arg(original).arg(&copy).status().unwrap().success());
        let part = if original == file { copy } else { copy.join(file.file_name().unwrap()) };
        Machine { bench, original: original.into(), part: (part, fs::read(file).unwrap()) }
    }

    fn damage(&self) {
        match self.original.is_dir() {
            true => fs::remove_file(&self.part.0).unwrap(),
            false => fs::write(&self.part.0, "#!/bin/sh\necho 'as: out of order'; exit 1").unwrap(),
        }
    }

    fn mend(&self) {
        fs::write(&self.part.0, &self.part.1).unwrap();
    }

    #[track_caller]
    fn exits(&self, code: i32, line: &str) -> Printed {
        let (inner, mut command) = (self.bench.line(line), Command::new("unshare"));
        command.args(["-rm", "sh", "-c", r#"mount --bind copy "$0" && exec "$@""#]);
        command.arg(&self.original).arg(inner.get_program()).args(inner.get_args());
        command.env_clear().envs(inner.get_envs().filter_map(|(name, it)| Some((name, it?))));
        let printed = Printed::from(command.current_dir(self.bench.path("")).output().unwrap());
        assert_eq!(printed.code, Some(code), "{line}: {printed:#?}");
        printed
    }
}

fn assert_no_model_is_blamed(machine: Machine, words: &str) {
    let machine = Arc::new(machine);
    let breaking = Arc::clone(&machine);
    let write = |path, text| Response::call("write_file", json!({"path": path, "content": text}));
    let mock = Mock::start(move |asked| match asked.texts("tool").len() {
        0 => write("Makefile", "engine: engine.cpp\n"),
        1 => write("engine.cpp", SOURCE),
        2 => {
            breaking.damage();
            Response::call("compile_engine", json!({}))
        }
        _ => Response::words("Done."),
    });
    let generate = format!("generate mock/a --base-url {} --json", mock.url);

    let stopped = machine.exits(1, &generate).json();
    assert_eq!((&stopped["status"], &stopped["turns"]), (&json!("our_fault"), &json!(3)));
    assert!(stopped["detail"].as_str().unwrap().contains(words), "{stopped:#}");

    // The toolchain passed its check a moment ago, and that pass is in the cache.
    let requests = mock.asked().len();
    assert!(machine.exits(1, &generate).stderr.contains(words));
    assert_eq!(mock.asked().len(), requests);
    let report = machine.exits(1, "doctor --json").json();
    let mut failed = report["checks"].as_array().unwrap().iter().filter(|it| it["ok"] == false);
    let compiler = failed.find(|check| check["name"] == "compiler").unwrap();
    assert!(compiler["detail"].as_str().unwrap().contains(words), "{compiler:#}");

    machine.mend();
    let resumed = machine.exits(0, &generate).json();
    assert_eq!((&resumed["run"], &resumed["status"]), (&stopped["run"], &json!("finished")));
    let told = mock.asked().last().unwrap().texts("tool").join("\n");
    assert!(told.contains("The build succeeded") && !told.contains("failed"), "{told}");
}

#[test]
fn a_header_that_vanishes_in_our_namespaces() {
    let listed =
        Command::new("g++").args("-M -xc++ -include bits/stdc++.h /dev/null".split(' ')).output();
    let listed = String::from_utf8(listed.unwrap().stdout).unwrap();
    let header = listed.split_whitespace().find(|path| path.ends_with("/stdc++.h")).unwrap();
    let header = Path::new(header);
    let machine = Machine::new(header.parent().unwrap(), header);
    assert_no_model_is_blamed(machine, "bits/stdc++.h: No such file");
}

#[test]
fn an_assembler_that_breaks_in_our_namespaces() {
    let assembler = Path::new("/usr/bin/as").canonicalize().unwrap();
    assert_no_model_is_blamed(Machine::new(&assembler, &assembler), "as: out of order");
}
