//! The engine as a referee sees it.

mod frozen;
mod protocol;

/// Everything that the engine says in answer to `input`.
fn talk(input: impl AsRef<[u8]>) -> String {
    let mut output = Vec::new();
    chessbench_reference_engine::run(input.as_ref(), &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

/// The word after each `name` in `output`.
fn values<'a>(output: &'a str, name: &str) -> Vec<&'a str> {
    let words: Vec<_> = output.split_whitespace().collect();
    words.windows(2).filter(|two| two[0] == name).map(|two| two[1]).collect()
}
