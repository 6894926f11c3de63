//! No command or flag that was released goes away.

use std::fs;

use crate::{candidate, common::Bench, frozen};

/// A line for `command` and for each command under it: its words, a colon, and its flags.
fn listing(bench: &Bench, command: &str) -> Vec<String> {
    let help = bench.exits(0, &format!("{command} -h")).stdout;
    let entries = (help.lines().take_while(|line| !line.starts_with("Example")))
        .filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    let flags = entries.flat_map(|line| {
        let words = line.split_whitespace().take_while(|word| word.starts_with('-'));
        words.map(|flag| flag.trim_end_matches([',', '.']))
    });
    let own = format!("chessbench{command}: {}", flags.collect::<Vec<_>>().join(" "));

    let section = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = (section.take_while(|line| !line.is_empty()))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let below = names.flat_map(|name| listing(bench, &format!("{command} {name}")));
    [own].into_iter().chain(below).collect()
}

#[test]
fn every_released_command_has_every_flag_that_it_had() {
    let today = listing(&Bench::new(), "");
    fs::write(candidate("flags.txt"), today.join("\n") + "\n").unwrap();
    for line in fs::read_to_string(frozen("flags.txt")).unwrap().lines() {
        let (command, flags) = line.split_once(':').unwrap();
        let kept = today.iter().find_map(|line| line.strip_prefix(command)?.strip_prefix(':'));
        let kept = kept.unwrap_or_else(|| panic!("`{command}` is gone"));
        for flag in flags.split_whitespace() {
            assert!(kept.split(' ').any(|kept| kept == flag), "`{command} {flag}` is gone");
        }
    }
}
