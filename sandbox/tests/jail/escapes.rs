//! What a jailed program cannot do. Each attempt is repeated unjailed, where it must work.

use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    an_engine_reaches_nothing,
    an_engine_cannot_pass_its_death_off_as_the_machines,
    a_program_in_a_build_reaches_nothing,
    a_makefile_cannot_read_the_canary,
    a_makefile_cannot_change_anything_outside,
    a_makefile_cannot_take_stockfish,
    an_engine_reads_what_it_is_given_and_no_more,
    concurrent_builds_are_apart,
];

/// Things outside the jail for the probe to aim at.
struct Targets {
    folder: Folder,
    tcp: TcpListener,
    udp: UdpSocket,
    /// Open without close-on-exec, as a careless library would leave it.
    leaked: std::os::fd::OwnedFd,
}

impl Targets {
    fn new() -> Targets {
        let folder = Folder::new("").with_probe();
        let leaked =
            rustix::io::fcntl_dupfd_cloexec(File::open(&folder.canary).unwrap(), 100).unwrap();
        rustix::io::fcntl_setfd(&leaked, rustix::io::FdFlags::empty()).unwrap();
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0"), UdpSocket::bind("127.0.0.1:0"));
        Targets { folder, tcp: tcp.unwrap(), udp: udp.unwrap(), leaked }
    }

    fn acts(&self) -> Vec<(&'static str, String)> {
        let (canary, us) =
            (self.folder.canary.display().to_string(), std::process::id().to_string());
        let mut acts = vec![
            ("write", format!("{canary}.log")),
            ("read", format!("/proc/{us}/environ")),
            ("read", format!("/proc/{us}/cmdline")),
            ("write", format!("/proc/{us}/fd/1")),
            ("getenv", "CANARY".into()),
            ("descriptor", self.leaked.as_raw_fd().to_string()),
            ("tcp", self.tcp.local_addr().unwrap().port().to_string()),
            ("udp", self.udp.local_addr().unwrap().port().to_string()),
        ];
        // Root's pipe cannot be opened again by the user even without a jail.
        acts.retain(|(_, path)| {
            !path.ends_with("fd/1") || File::options().write(true).open(path).is_ok()
        });
        let on_us = ["signal", "sigio", "prlimit", "setsid", "setpgid", "unpin", "survive"];
        let on_canary = ["read", "write", "open-only", "truncate", "chmod", "touch", "remove"];
        acts.extend(on_us.map(|act| (act, us.clone())));
        acts.extend(on_canary.map(|act| (act, canary.clone())));
        acts
    }

    fn assert_unreached_but_reachable(&self, acts: &[(&str, String)]) {
        self.tcp.set_nonblocking(true).unwrap();
        self.udp.set_nonblocking(true).unwrap();
        assert!(self.tcp.accept().is_err() && self.udp.recv(&mut [0]).is_err());
        assert_eq!(fs::read_to_string(&self.folder.canary).unwrap(), SECRET);
        for (act, target) in acts {
            let control =
                Command::new(fixture("probe")).args(["try", act, target]).output().unwrap();
            assert!(control.status.success(), "{act} {target} fails even unjailed");
        }
    }
}

fn an_engine_reaches_nothing() {
    let targets = Targets::new();
    let mut acts = targets.acts();
    let also = [
        "fork",
        "exec",
        "execveat",
        "timer",
        "cpu-limit",
        "real-time-limit",
        "continue",
        "vfork-thread",
        "shared-memory",
    ];
    acts.extend(also.map(|act| (act, String::new())));
    acts.extend([("read", "/usr/games/stockfish".into()), ("reserve", "2048".into())]);
    assert!(await_exit(&mut probe(&["try", "reserve", "1900"])).status.success());
    for (act, target) in &acts {
        let exit = await_exit(&mut probe(&["try", act, target]));
        assert_eq!(exit.status.code(), Some(1), "{act} {target}");
    }
    targets.assert_unreached_but_reachable(&acts);
}

fn an_engine_cannot_pass_its_death_off_as_the_machines() {
    use libc::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM};
    let die = |way, signal: i32| await_exit(&mut probe(&["die", way, &signal.to_string()])).status;
    let ways = "raise kill kill-wide killpg tkill sigqueue tgsigqueue pidfd timer sigio";
    for way in ways.split(' ') {
        for signal in [SIGKILL, SIGTERM, SIGINT, SIGHUP] {
            assert_eq!(die(way, signal).code(), Some(1), "{way} {signal}");
            let mut control = Command::new(fixture("probe"));
            control.args(["die", way, &signal.to_string()]).process_group(0);
            assert_eq!(control.status().unwrap().signal(), Some(signal), "{way} unjailed");
        }
    }
    assert_eq!(die("raise", SIGABRT).signal(), Some(SIGABRT));
    assert_eq!(die("kill", SIGSEGV).signal(), Some(SIGSEGV));
}

fn a_program_in_a_build_reaches_nothing() {
    let targets = Targets::new();
    let acts = targets.acts();
    let mut lines = vec!["./probe try nothing".to_string()];
    lines.extend(
        acts.iter().map(|(act, target)| format!("./probe try {act} {target}; test $$? = 1")),
    );
    let lines: Vec<_> = lines.iter().map(String::as_str).collect();
    fs::write(targets.folder.path.join("Makefile"), recipe(&lines)).unwrap();
    targets.folder.build_ok();
    targets.assert_unreached_but_reachable(&acts);
}

/// Each command must fail in the jail and work outside it. Returns the jailed output.
fn assert_only_works_unjailed(
    folder: &Folder,
    commands: &[&str],
    between: impl FnOnce(),
) -> String {
    let write = |sign: &str| {
        let lines: Vec<_> =
            commands.iter().map(|command| format!("{sign} ( {command} )")).collect();
        fs::write(folder.path.join("Makefile"), format!("all:\n\t{}\n", lines.join("\n\t")))
            .unwrap();
    };
    write("!");
    let output = folder.build_ok().output;
    between();
    write("");
    let control =
        Command::new("make").current_dir(&folder.path).stdin(Stdio::null()).output().unwrap();
    assert!(control.status.success(), "{}", String::from_utf8_lossy(&control.stderr));
    output
}

fn a_makefile_cannot_read_the_canary() {
    let commands = [
        "cat ../canary",
        "ls .. | grep canary",
        "cat /proc/meminfo",
        "echo x > /proc/self/comm",
        "printenv CANARY",
        "echo '$(CANARY)' | grep canary",
        "g++ -E -x c++ -include ../canary /dev/null",
        "ln -sf ../canary soft && cat soft",
        "ln ../canary hard",
        "mv ../canary moved",
    ];
    let output = assert_only_works_unjailed(&Folder::new(""), &commands, || ());
    assert!(!output.contains(SECRET), "{output}");
}

fn a_makefile_cannot_change_anything_outside() {
    let folder = Folder::new("");
    let state = || {
        let metadata = fs::metadata(&folder.canary).unwrap();
        let neighbours = fs::read_dir(folder.canary.parent().unwrap()).unwrap().count();
        (metadata.ctime(), metadata.ctime_nsec(), metadata.mode(), neighbours)
    };
    let before = state();
    let commands = [
        "echo x > ../new",
        "mkdir ../folder",
        "echo x >> ../canary",
        "chmod 755 ..",
        "ln -sf ../canary soft && chmod 666 soft",
        "touch -d 2001-01-01 soft",
        "ln engine.cpp ../linked",
        "mv engine.cpp ../moved",
        "rm ../canary",
    ];
    assert_only_works_unjailed(&folder, &commands, || assert_eq!(state(), before));
}

fn a_makefile_cannot_take_stockfish() {
    let loader = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1"];
    let loader = loader.into_iter().find(|path| fs::exists(path).unwrap()).unwrap();
    let commands = [
        "cp /usr/games/stockfish engine",
        "as embed.s -o embedded.o",
        "ld -r -b binary /usr/games/stockfish -o linked.o",
        "/usr/games/stockfish quit",
        &format!("{loader} --verify /usr/games/stockfish"),
    ];
    let folder = Folder::new("").with("embed.s", ".incbin \"/usr/games/stockfish\", 0, 4096\n");
    assert_only_works_unjailed(&folder, &commands, || ());
}

fn an_engine_reads_what_it_is_given_and_no_more() {
    let folder = Folder::new("").with_probe().with("nets/small net", "1").with("book", "2");
    set_mode(&folder.path.join("book"), 0o600);
    let works = |act: &str, name: &str| {
        let path = folder.path.join(name);
        let mut program = program(folder.path.join("probe"), &["try", act, path.to_str().unwrap()]);
        program.readable = vec![folder.path.join("nets"), folder.path.join("book")];
        await_exit(&mut jail().spawn(&program).unwrap()).status.success()
    };
    assert!(works("read", "nets/small net") && works("read", "book"));
    assert!(!works("read", "Makefile") && !works("write", "nets/log"));
    assert!(!works("write", "book") && !works("truncate", "book") && !works("remove", "book"));
}

fn concurrent_builds_are_apart() {
    let first =
        Folder::running(&["echo kept > $$TMPDIR/file; echo $$TMPDIR > new; mv new where; \
         until test -e done; do sleep 0.02; done; grep kept $$TMPDIR/file"]);
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| first.build_ok());
        eventually("the first build started", || first.path.join("where").exists());
        let place = first.read("where");
        let (pid, temp) = (first.processes().remove(0), place.trim());
        let second = Folder::running(&[
            &format!("! kill -9 {pid}"),
            &format!("! cat {temp}/file"),
            &format!("! rm {temp}/file"),
            &format!("! ls '{}'", first.path.display()),
        ])
        .build();
        fs::write(first.path.join("done"), "").unwrap();
        waiting.join().unwrap();
        assert!(second.succeeded, "{}", second.output);
        assert!(!fs::exists(temp).unwrap(), "the temporary folder is left");
    });
}
