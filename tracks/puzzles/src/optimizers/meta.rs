//! What the optimizers that use a meta-model have in common: how it is told of the task, and how
//! its reply is read.

use super::algorithm::Answer;
use crate::{Position, Verdict, prompt::FORMAT};

/// Describes the task for which an instruction is to be written.
pub fn task() -> String {
    format!(
        "A language model solves chess positions one at a time, with no tools. It is given a fixed \
         format, then an instruction that we may change. The format reads:\n{}",
        tagged("format", FORMAT)
    )
}

pub fn tagged(tag: &str, text: &str) -> String {
    format!("<{tag}>\n{}\n</{tag}>", text.trim())
}

/// What a reply has between the last pair of these tags.
pub fn between<'a>(reply: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = reply.rsplit_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0.trim()).filter(|text| !text.is_empty())
}

/// What a reply has between these tags, or all of it if it has no tags. A reply that broke off
/// after the opening tag gives nothing.
pub fn tagged_or_whole<'a>(reply: &'a str, tag: &str) -> Option<&'a str> {
    let whole =
        Some(reply.trim()).filter(|text| !text.is_empty() && !text.contains(&format!("<{tag}>")));
    between(reply, tag).or(whole)
}

/// Which of four kinds an answer is. The reference move is named only if `reveals`.
pub fn feedback(answer: &Answer, position: &Position, reveals: bool) -> String {
    let kind = match answer.judgement.verdict {
        Verdict::Correct => return "Correct.".to_owned(),
        Verdict::Unparseable | Verdict::Error => "The reply holds no JSON object with a move.",
        Verdict::Illegal => "The move is illegal or ambiguous.",
        Verdict::Wrong | Verdict::OtherMate => "The move is legal, but is not the solution.",
    };
    let solution = &position.reference;
    if reveals { format!("{kind} The solution is {solution}.") } else { kind.to_owned() }
}
