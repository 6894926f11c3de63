//! A model's Markdown as HTML that can only format its own text.

use pulldown_cmark::{CodeBlockKind, CowStr, Event, Options, Parser, Tag, TagEnd, html};

/// Raw HTML stays text. A link or an image becomes its words and then its address, which nothing follows or
/// loads. A heading becomes a bold paragraph, so that it cannot pass for one of the page's own.
pub(crate) fn to_html(markdown: &str) -> String {
    let (mut events, mut addresses) = (Vec::new(), Vec::<CowStr>::new());
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Html(text) | Event::InlineHtml(text) => events.push(Event::Text(text)),
            Event::Start(Tag::HtmlBlock) => events.push(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => events.push(Event::End(TagEnd::Paragraph)),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                addresses.push(dest_url)
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let is_shown = |address: &CowStr| matches!(events.last(), Some(Event::Text(text)) if text == address);
                let address = addresses.pop().filter(|address| !is_shown(address));
                events.extend(address.map(|address| Event::Text(format!(" ({address})").into())));
            }
            Event::Start(Tag::Heading { .. }) => {
                events.extend([Tag::Paragraph, Tag::Strong].map(Event::Start))
            }
            Event::End(TagEnd::Heading(_)) => {
                events.extend([TagEnd::Strong, TagEnd::Paragraph].map(Event::End))
            }
            // A language would become a class, and an alignment an inline style.
            Event::Start(Tag::CodeBlock(_)) => {
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
            }
            Event::Start(Tag::Table(_)) => events.push(Event::Start(Tag::Table(Vec::new()))),
            Event::SoftBreak => events.push(Event::HardBreak),
            other => events.push(other),
        }
    }
    let mut page = String::new();
    html::push_html(&mut page, events.into_iter());
    page
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const TAGS: &str =
        "p br em strong del code pre ul ol li blockquote hr table thead tbody tr th td";

    #[test]
    fn formatting_stays_and_links_become_text() {
        let html = to_html("# Plan\n- **take** `e4`\n\n[me](javascript:x) ![i](//a/b) <b>");
        assert_eq!(
            html,
            "<p><strong>Plan</strong></p>\n<ul>\n<li><strong>take</strong> <code>e4</code></li>\n</ul>\n\
             <p>me (javascript:x) i (//a/b) &lt;b&gt;</p>\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn no_text_makes_any_but_a_plain_tag(text in r#"(<a href=x>|</p>|<!--|<http://a>|```x|\[a\]\(b\)|&lt;|\|:-\||[-*_`#>!|"1. \n\[\]]){0,24}"#) {
            for tag in to_html(&text).split('<').skip(1).map(|rest| rest.split_once('>').unwrap().0) {
                let name = tag.trim_matches(['/', ' ']);
                prop_assert!(TAGS.split(' ').any(|plain| plain == name) || name.starts_with("ol start=\""), "{}", tag);
            }
        }
    }
}
