//! Keeping this machine's paths off the pages. They turn up in compilers' output, engines' options
//! and raw logs.

use std::{borrow::Cow, cmp::Reverse, env, path::Path, sync::Arc};

use records::EngineRecord;

/// Folders of this machine, the longest first, each with what is shown in its place.
#[derive(Clone)]
pub(crate) struct Paths(Arc<[(String, &'static str)]>);

impl Paths {
    pub fn new(home: &Path, engines: &[EngineRecord]) -> Paths {
        let given = engines.iter().flat_map(|EngineRecord { engine, .. }| {
            let words = engine.options.iter().map(|(_, value)| value).chain(&engine.args);
            let values = words.flat_map(|word| word.split(['=', ':', ';']));
            let paths = values.map(Path::new).filter(|path| path.is_absolute());
            paths.chain(engine.readable.iter().map(|path| path.as_path()))
        });
        // A file keeps its name, unless that is a folder at the top.
        let folders =
            given.map(|path| path.parent().filter(|parent| *parent != "/").unwrap_or(path));
        let mut all: Vec<_> = folders.map(|folder| (folder.to_owned(), "…")).collect();
        all.extend(
            [home.to_owned()].into_iter().chain(home.canonicalize()).map(|home| (home, "HOME")),
        );
        all.extend(env::home_dir().map(|folder| (folder, "~")));
        let all = all.into_iter().map(|(path, shown)| (path.to_string_lossy().into_owned(), shown));
        let mut all: Vec<_> =
            all.filter(|(path, _)| path.len() > 1 && path.starts_with('/')).collect();
        all.sort_by_key(|(path, shown)| (Reverse(path.len()), path.clone(), *shown));
        all.dedup_by(|a, b| a.0 == b.0);
        Paths(all.into())
    }

    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for (path, shown) in self.0.iter() {
            if text.contains(path) {
                text = replace_whole(&text, path, shown).into();
            }
        }
        text
    }
}

/// Replaces `path` except where it is only the start of a longer name, as `/root` is of `/roots`.
fn replace_whole(text: &str, path: &str, shown: &str) -> String {
    let mut parts = text.split(path);
    let first = parts.next().unwrap_or_default();
    let rest = parts.flat_map(|part| {
        [if part.starts_with(char::is_alphanumeric) { path } else { shown }, part]
    });
    [first].into_iter().chain(rest).collect()
}

/// A tool's output without whatever stood before a run's workspace or a build's temporary folder. The
/// home may have moved since, or the run have come from another machine.
pub(crate) fn hide_workspace(output: &str) -> String {
    static PATH: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
        regex_lite::Regex::new(
            r#"(?m)(^|[\s'"`=])/[^\n'"]*?/(workspace|generations|chessbench-build)\b"#,
        )
        .expect("it is valid")
    });
    PATH.replace_all(output, "$1…/$2").into_owned()
}

#[cfg(test)]
mod tests {
    use records::{Engine, Program, Role};

    use super::*;

    #[test]
    fn paths_lose_their_folders_and_other_text_stays() {
        let options =
            vec![("Net".into(), "/srv/my nets/a.nnue".into()), ("Mode".into(), "1/2".into())];
        let mut engine = Engine::new("e", Program::Absent, "e");
        (engine.options, engine.args) = (options, vec!["--book=/books".into()]);
        let paths = Paths::new(Path::new("/data/runs"), &[EngineRecord::new(engine, Role::Added)]);
        assert_eq!(
            paths.hide("/srv/my nets/a.nnue /data/runs/x /data/runs2 /books 1/2-1/2"),
            "…/a.nnue HOME/x /data/runs2 … 1/2-1/2"
        );
        let moved = "make[1]: Entering directory '/old home/r1/workspace/src'";
        assert_eq!(hide_workspace(moved), "make[1]: Entering directory '…/workspace/src'");
        let linker = "ld: /var/t/chessbench-build-x1/tmp/a.o: in `main'";
        assert_eq!(hide_workspace(linker), "ld: …/chessbench-build-x1/tmp/a.o: in `main'");
    }
}
