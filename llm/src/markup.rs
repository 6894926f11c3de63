//! Finding a tool call that a server left in a reply's text.
//!
//! Such a call is only recognised, and never run: every model's calls go through its own server.

use serde_json::{Value, value::RawValue};

use crate::{ToolSchema, wire};

/// How the families of open models begin and end a call. Some have no mark for the end.
const TAGS: [(&str, &str); 16] = [
    ("<tool_call>", "</tool_call>"),
    ("<function=", "</function>"),
    ("<function_call>", "</function_call>"),
    ("<tool_use>", "</tool_use>"),
    ("<invoke name=", "</invoke>"),
    ("<TOOLCALL>", "</TOOLCALL>"),
    ("<|tool_call>", "<tool_call|>"),
    ("<|tool_call_start|>", "<|tool_call_end|>"),
    ("<|tool_call_begin|>", "<|tool_call_end|>"),
    ("<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"),
    ("<｜DSML｜invoke name=", "</｜DSML｜invoke>"),
    ("```tool_code", "```"),
    ("<|tool_call|>", ""),
    ("<|python_tag|>", ""),
    ("[TOOL_CALLS]", ""),
    ("to=functions.", ""),
];

/// A call among a reply's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Markup {
    /// The model began a call, and did not write it properly.
    Broken,
    /// The model wrote it properly, in tags or as bare JSON, so the server should have parsed it.
    Whole,
}

/// The soundest call to one of `tools` that `text` holds.
pub(crate) fn find(text: &str, tools: &[ToolSchema]) -> Option<Markup> {
    let tagged = TAGS.iter().filter_map(|&(opening, closing)| {
        let bodies = text.split(opening).skip(1);
        bodies.filter_map(|body| tagged(body.trim_start(), closing, tools)).max()
    });
    tagged.max().or_else(|| is_bare_call(text, tools).then_some(Markup::Whole))
}

/// Judges what follows an opening tag, unless the tag is only mentioned in a sentence.
fn tagged(body: &str, closing: &str, tools: &[ToolSchema]) -> Option<Markup> {
    let names_tool = |text: &str| tools.iter().any(|tool| text.contains(&tool.name));
    let first_word = body.split_whitespace().next()?;
    if !(names_tool(first_word) || body.starts_with(['{', '[', '<']) && names_tool(body)) {
        return None;
    }
    let (lead, payload) = body.split_at(body.find('{').unwrap_or(body.len()));
    let is_json = payload.get(1..).is_some_and(|rest| rest.trim_start().starts_with('"'))
        && !["parameter", "arg_", "("].iter().any(|word| lead.contains(word));
    let is_whole = if is_json { first_value(payload).is_some() } else { body.contains(closing) };
    Some(if is_whole { Markup::Whole } else { Markup::Broken })
}

fn is_bare_call(text: &str, tools: &[ToolSchema]) -> bool {
    // Only the first few braces are tried, so that a long reply takes no more than linear time.
    let mut objects = text.match_indices('{').take(16).filter_map(|it| first_value(&text[it.0..]));
    objects.any(|call| {
        tools.iter().any(|tool| call["name"] == tool.name)
            && ["arguments", "parameters"].iter().any(|key| call.get(key).is_some())
    })
}

fn first_value(text: &str) -> Option<Value> {
    let first: &RawValue = serde_json::Deserializer::from_str(text).into_iter().next()?.ok()?;
    wire::parse(first.get()).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::Markup::*;
    use super::*;

    fn found(text: &str) -> Option<Markup> {
        let (name, description) = ("write_file".to_owned(), String::new());
        find(text, &[ToolSchema { name, description, parameters: json!({}) }])
    }

    #[test]
    fn each_familys_call_is_told_from_a_broken_one_and_from_prose() {
        let whole = [
            "Now:\n<tool_call>\n{\"name\": \"write_file\", \"arguments\": {}}\n</tool_call>",
            "<tool_call>\n<function=write_file>\n<parameter=content>\nx[] = {\"a\",\n</parameter>\n</function>",
            "<tool_call>write_file<arg_key>content</arg_key><arg_value>{\"</arg_value></tool_call>",
            "<function=write_file>{\"path\": \"a\"}</function>",
            "<invoke name=\"write_file\"><parameter name=\"path\">a</parameter></invoke>",
            "<|tool_call_begin|> functions.write_file:0 <|tool_call_argument_begin|> {\"path\": \"a\"}",
            "<｜tool▁call▁begin｜>function<｜tool▁sep｜>write_file\n```json\n{\"path\": \"a\"}\n```",
            "<|tool_call>call:write_file{path:<|\"|>a<|\"|>}<tool_call|>",
            "[TOOL_CALLS]write_file[ARGS]{\"path\": \"a\"}",
            "<|channel|>commentary to=functions.write_file <|message|>{\"path\": \"a\"}",
        ];
        whole.iter().for_each(|text| assert_eq!(found(text), Some(Whole), "{text}"));
        for (text, expected) in [
            ("<function=write_file>{\"path\": \"a\"", Some(Broken)),
            ("<tool_call>{\"name\": \"write_file\", \"x\": \"\\d\"}</tool_call>", Some(Broken)),
            ("<function=write_file><parameter=path>a", Some(Broken)),
            ("```json\n{\"name\": \"write_file\", \"parameters\": {}}\n```", Some(Whole)),
            ("I put <tool_call> tags around write_file, and it is done.", None),
            ("I used write_file with {\"path\": \"a\"}; std::function<int()> f = {};", None),
        ] {
            assert_eq!(found(text), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_call_is_whole_whatever_it_writes_and_broken_wherever_it_is_cut(
            content in r#"(parameter|[{}"\\<>(é\n ]){0,20}"#,
            cut in 1..12_usize,
        ) {
            let call = json!({"name": "write_file", "arguments": {"content": content}}).to_string();
            prop_assert_eq!(found(&format!("<tool_call>{call}</tool_call>")), Some(Whole));
            let short = &call[..call.floor_char_boundary(call.len() - cut)];
            prop_assert_eq!(found(&format!("<tool_call>{short}")), Some(Broken));
        }
    }
}
