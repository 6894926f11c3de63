//! What a run is asked on and charged for, as its user sees it.

use std::fs;

use serde_json::{Value, json};

use crate::{
    User,
    common::assert_says,
    mock::{Chat, Gemini, HOST, Messages, Mishap, Responses, Trouble},
    script::{self, Script},
};

fn tiny() -> Script {
    Script::new([script::build_tiny()])
}

#[test]
fn what_was_sent_and_who_served_it_is_in_the_terminal_the_json_and_the_page() {
    let user = User::new(&Chat::OpenRouter, tiny());
    user.expect(0, user.asking("generate", &["--run-id", "it"]));
    for turn in user.finished_run()["per_turn"].as_array().unwrap() {
        assert_eq!(
            (&turn["served_by"], &turn["terms"]["quantization"]),
            (&json!(HOST), &json!("fp8"))
        );
        assert_eq!(turn["terms"]["parameters"]["reasoning"], json!({"enabled": true}));
    }
    for text in
        [user.bench.ok(&["run", "show", "it"]).stdout, user.bench.serve().get("/run/it.html").1]
    {
        for words in ["by Mockery, quantization fp8", "allow_fallbacks", "100000"] {
            assert_says(&text, words);
        }
    }
}

#[test]
fn a_run_from_the_release_and_its_samples_keep_the_releases_terms() {
    let user = User::new(&Responses::OpenAi, tiny());
    user.mock.state().mishaps = [(2, Mishap::Refusal(Trouble::Quota))].into();
    user.expect(1, user.asking("generate", &["--run-id", "it"]));
    // The release recorded no terms.
    let path = user.bench.home().join("it/transcript.jsonl");
    let without_terms = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        line.get_mut("reply").map(|reply| reply.as_object_mut().unwrap().remove("terms"));
        format!("{line}\n")
    };
    fs::write(
        &path,
        String::from_iter(fs::read_to_string(&path).unwrap().lines().map(without_terms)),
    )
    .unwrap();

    user.expect(0, user.asking("generate", &["--samples", "2"]));
    let runs = user.bench.json(&["run", "list"]);
    assert_eq!(runs[0]["entrant"], runs[1]["entrant"]);
    let asked = user.mock.state().asked.clone();
    let terms = asked.iter().map(|(_, it)| {
        (it.body.get("reasoning").is_some(), it.body["max_output_tokens"].as_u64().unwrap())
    });
    assert_eq!(
        Vec::from_iter(terms),
        [[(true, 128_000); 2].as_slice(), &[(false, 64_000); 3]].concat()
    );
}

#[test]
fn geminis_continuations_stop_at_the_limit_and_are_carried_on() {
    const PART: &str = "data: {\"candidates\": [{\"finishReason\": \"CONTINUATION\", \"continuationToken\": \"dG9r\"}], \
                        \"usageMetadata\": {\"promptTokenCount\": 1000, \"thoughtsTokenCount\": 1000}}\n\n";
    let user = User::new(&Gemini, tiny());
    user.bench
        .write("home/chessbench.toml", "[prices.'gemini/mock-model']\ninput = 0\noutput = 1000");
    user.mock.state().mishaps = [(1, Mishap::Verbatim(200, PART)); 5].into();
    assert_says(
        &user.expect(1, user.asking("generate", &["--max-cost", "2"])).stderr,
        "$2.0000 is spent",
    );
    assert_eq!((user.mock.turns_asked().len(), &user.run()["cost_usd"]), (2, &json!(2.0)));

    user.expect(0, user.asking("generate", &["--max-cost", "6"]));
    assert_eq!(user.mock.state().asked[2].1.body["continuationToken"], "dG9r");
    assert!((user.finished_run()["cost_usd"].as_f64().unwrap() - 5.2).abs() < 1e-9);
}

#[test]
fn a_late_price_with_tiers_and_cache_writes_reaches_a_finished_run() {
    let user = User::new(&Messages, tiny());
    let generate = || user.expect(0, user.asking("generate", &["--samples", "1"]));
    generate();
    assert!(user.run()["cost_usd"].is_null());
    let table = "prices.'anthropic/mock-model'";
    let tier = "above = 999\ninput = 1000\ncached = 0\noutput = 3000";
    user.bench.write(
        "home/chessbench.toml",
        format!("[{table}]\ninput = 1\noutput = 1\n[[{table}.tiers]]\n{tier}"),
    );
    generate();
    // A turn has 100 fresh tokens, 300 written at twice the price, and 100 of output.
    let run = user.finished_run();
    assert_eq!((&run["cost_usd"], &run["per_turn"][0]["cost_usd"]), (&json!(2.0), &json!(1.0)));
    assert_eq!((&run["tokens"]["cache_write"], user.mock.turns_asked()), (&json!(600), vec![1, 2]));
}
