//! The manual is true: its commands run, and its links lead somewhere.

mod author;
mod commands;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/nats.rs"]
mod nats;

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Each page's path and text.
fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|file| file.unwrap().path());
    let all = docs
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name)));
    all.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
}

#[test]
fn every_link_leads_to_a_file_or_a_heading_and_the_readme_links_every_page() {
    for (path, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(
                target.exists()
                    && (wanted.is_empty() || has_heading(fs::read_to_string(&target).unwrap())),
                "{}: {link}",
                path.display()
            );
        }
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || include_str!("../../README.md").contains(&format!("{name})")),
            "{name}"
        );
    }
}
