//! What the loop itself says to a model whose turn went wrong.

use super::halt::Halt;
use crate::{Ending, Flaw, Reply, Stop};

/// What the model is to be told after a turn whose calls are answered, unless that ended the run.
pub(super) fn follow_up(reply: &Reply, closing_tool: Option<&str>) -> Result<Option<String>, Halt> {
    let reason = || Some(reply.vendor_stop.clone());
    match reply.stop {
        Stop::Refused if closing_tool.is_none() || !reply.calls.is_empty() => {
            Err(Halt(Ending::Refused, reason()))
        }
        Stop::ContextFull => Err(Halt(Ending::ContextFull, reason())),
        Stop::Normal | Stop::Refused if reply.calls.is_empty() => {
            let tool = closing_tool.ok_or(Halt(Ending::Finished, None))?;
            Ok(Some(format!("Words alone do not count here. Finish by calling {tool}.")))
        }
        Stop::Cut if reply.calls.is_empty() => Ok(Some(format!(
            "Your reply was cut off at {}, before any tool call was complete. \
             Continue, in shorter steps.",
            cap(reply)
        ))),
        Stop::Malformed => Ok(Some(
            "Your last tool call was malformed and was not run. Make it again; \
             if it was long, split it into smaller calls."
                .to_owned(),
        )),
        Stop::Normal | Stop::Cut | Stop::Refused => Ok(None),
    }
}

/// The result of a call that was not run.
pub(super) fn explain(flaw: &Flaw, reply: &Reply) -> String {
    let cap = cap(reply);
    match flaw {
        Flaw::Cut(_) => format!(
            "This call was not run: your reply was cut off at {cap} before the call was complete. \
             Make it again, or split it into smaller calls."
        ),
        Flaw::Unparseable(_) => {
            "This call was not run: its arguments are not a valid JSON object. Make it again."
                .to_owned()
        }
    }
}

fn cap(reply: &Reply) -> String {
    let tokens = reply.max_output_tokens.map(|tokens| format!(" of {tokens} tokens"));
    format!("the output limit{}", tokens.unwrap_or_default())
}
