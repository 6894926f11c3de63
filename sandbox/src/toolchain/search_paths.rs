//! The folders that a compiler needs, as it names them itself.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::walk::walk;

/// A compiler also searches general folders such as `/usr/lib` and `/usr/bin`, where a chess engine
/// may be installed. So only the folders that hold one of these files are allowed.
const COMPILER_PARTS: [&str; 4] = ["cc1plus", "liblto_plugin.so", "libgcc.a", "libstdc++.a"];
const C_LIBRARY_PARTS: [&str; 2] = ["libc.so", "crt1.o"];

/// What is installed here by hand, such as a chess library, is not part of the benchmark's toolchain.
const LOCAL: &str = "/usr/local";

#[derive(Default)]
pub struct SearchPaths {
    /// The folders with the compiler's own programs and libraries.
    pub runnable: BTreeSet<PathBuf>,
    /// The folders of headers and of the C library, and the files that links in them lead to.
    pub readable: BTreeSet<PathBuf>,
}

impl SearchPaths {
    /// Asks each compiler. One that does not answer adds nothing, and then fails the trial build.
    pub fn of<'a>(compilers: impl IntoIterator<Item = &'a PathBuf>) -> SearchPaths {
        let (mut paths, mut headers) = (SearchPaths::default(), BTreeSet::new());
        for compiler in compilers {
            let ask = |arguments: &[&str]| {
                let output = Command::new(compiler).args(arguments).env_clear().output();
                let printed = output.map(|output| [output.stdout, output.stderr].concat());
                String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned()
            };
            headers.extend(header_folders(&ask(&["-xc++", "-E", "-v", "/dev/null"])));
            for folder in searched_folders(&ask(&["-print-search-dirs"])) {
                let holds = |parts: &[&str]| parts.iter().any(|part| folder.join(part).exists());
                if holds(&C_LIBRARY_PARTS) {
                    paths.readable.insert(folder);
                } else if holds(&COMPILER_PARTS) {
                    paths.runnable.insert(folder);
                }
            }
        }
        let linked = linked_from(headers.iter().chain(&paths.runnable));
        paths.readable.extend(headers.into_iter().chain(linked));
        paths
    }
}

/// The list that `-v` prints, in which each line begins with a space.
fn header_folders(printed: &str) -> Vec<PathBuf> {
    let lines = printed.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    lines.map_while(|line| line.strip_prefix(' ')).filter_map(system_folder).collect()
}

/// The lists that `-print-search-dirs` prints, as in `libraries: =/a:/b`.
fn searched_folders(printed: &str) -> BTreeSet<PathBuf> {
    let lists = printed.lines().filter_map(|line| line.split_once(": ="));
    lists.flat_map(|(_, list)| list.split(':')).filter_map(system_folder).collect()
}

fn system_folder(path: &str) -> Option<PathBuf> {
    // Without the `..` parts, but through the same links that the compiler will follow.
    let place = Path::new(path).canonicalize().ok().filter(|place| !place.starts_with(LOCAL))?;
    Some(if path.contains("..") { place } else { path.trim_end_matches('/').into() })
}

/// The links below `folders` that lead out of them, as Debian 13's `asm` headers do. A link to a
/// program, or to a folder that holds one, is left out. So are the headers for other processors, which
/// lie in folders such as `arm-linux-gnueabi`.
fn linked_from<'a>(folders: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let folders: BTreeSet<_> = folders.filter_map(|folder| folder.canonicalize().ok()).collect();
    let is_below = |path: &Path| path.ancestors().skip(1).any(|up| folders.contains(up));
    let is_foreign = |path: &Path| {
        let mut unlisted = path.ancestors().take_while(|up| !folders.contains(*up));
        unlisted.any(|up| up.file_name().is_some_and(|it| it.to_string_lossy().contains("-linux-")))
    };
    let mut links = Vec::new();
    for folder in folders.iter().filter(|folder| !is_below(folder)) {
        walk(folder, |path, metadata| {
            if metadata.is_symlink()
                && !is_foreign(path)
                && let Ok(target) = path.canonicalize()
                && !is_below(&target)
                && !target.starts_with(LOCAL)
                && !holds_a_program(&target)
            {
                links.push(path.to_owned());
            }
        });
    }
    links
}

fn holds_a_program(path: &Path) -> bool {
    let is_program = |file: &fs::Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
    let mut found = false;
    walk(path, |_, metadata| found |= is_program(metadata));
    found
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_out_of_the_headers_are_followed_unless_they_lead_to_a_program() {
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().canonicalize().unwrap().join(name);
        for file in ["include/own.h", "uapi/errno.h", "uapi/more/types.h", "games/engine"] {
            fs::create_dir_all(path(file).parent().unwrap()).unwrap();
            fs::write(path(file), "").unwrap();
        }
        fs::set_permissions(path("games/engine"), fs::Permissions::from_mode(0o755)).unwrap();
        for (link, target) in [
            ("errno.h", "../uapi/errno.h"),
            ("more", "../uapi/more"),
            ("alias.h", "own.h"),
            ("dangling.h", "../absent.h"),
            ("engine.h", "../games/engine"),
            ("games", "../games"),
        ] {
            symlink(target, path("include").join(link)).unwrap();
        }
        let mut links = linked_from([path("include")].iter());
        links.sort();
        assert_eq!(links, [path("include/errno.h"), path("include/more")]);
    }

    #[test]
    fn general_folders_are_not_allowed_although_the_compiler_searches_them() {
        let paths = SearchPaths::of(&["/usr/bin/g++".into()]);
        let allows = |path: &str| {
            let mut all = paths.readable.iter().chain(&paths.runnable);
            all.any(|allowed| Path::new(path).starts_with(allowed.canonicalize().unwrap()))
        };
        assert!(allows("/usr/include/stdio.h"));
        assert!(paths.runnable.iter().any(|folder| folder.join("cc1plus").exists()));
        for path in ["/usr/games/a", "/usr/bin/a", "/usr/lib/a", "/usr/local/include/chess.hpp"] {
            assert!(!allows(path), "{path}");
        }
    }
}
