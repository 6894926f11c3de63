//! Flags, keys and `chessbench.toml`.

use super::{server::Server, *};

#[test]
fn a_mistake_is_named_before_anything_is_created() {
    let (bench, server) = (Bench::new(), Server::new(vec![]));
    bench.write("torn", "{\"tool_calls\": []}\n{\"tool_");
    for (code, line, expected) in [
        (2, "generate", "MODEL"),
        (2, "generate opus", "provider/model"),
        (2, "generate antropic/opus", "unknown provider"),
        (2, "generate replay/x", "--recording FILE; only replay/lanternfish and replay/mailbox"),
        (2, "generate mailbox", "did you mean `replay/mailbox`?"),
        (2, "generate replay/mailbox --model y", "not both"),
        (2, "generate replay/mailbox --name a,b", "--name"),
        (2, "generate replay/mailbox --run-id ../x", "--run-id"),
        (2, "generate replay/mailbox --max-turns 0", "at least 1"),
        (2, "generate replay/mailbox --samples 0", "--samples"),
        (1, "generate replay/x --recording nowhere", "nowhere"),
        (1, "generate replay/x --recording torn", "torn, line 2"),
        (1, "generate replay/mailbox --compare-with nowhere", "nowhere"),
        (1, "generate --resume nothing", "no run `nothing`"),
        (1, &server.generate("--api-key-env MY_KEY"), "MY_KEY is not set"),
        (2, &server.generate("--max-cost 5"), "no price is known for local/m"),
        (2, &server.generate("--max-cost lots"), "dollars"),
        (2, &server.generate("--temperature=-1"), "--temperature"),
        (2, &server.generate("--recording torn"), "only for"),
    ] {
        refused(&bench, code, line, expected);
        assert!(!bench.home().exists(), "{line}");
    }
    let dry_run = server.generate("--max-cost 5 --dry-run").replacen("generate", "bench", 1);
    refused(&bench, 0, &dry_run, "could not begin: no price is known");
    let mut unjailed = bench.command(&words(&server.generate("")));
    let printed = Printed::from(unjailed.env("CHESSBENCH_LANDLOCK_ABI", "none").output().unwrap());
    assert!(printed.stderr.contains("LANDLOCK") && !bench.home().exists(), "{printed:?}");
    assert_eq!(server.requests(), 0);
}

#[test]
fn a_dry_run_fails_on_wrong_usage_and_only_warns_of_a_missing_key() {
    let (bench, server) = (Bench::new(), Server::new(vec![]));
    let local = |flags| server.generate(flags).replacen("generate ", "", 1);
    for (code, line, expected) in [
        (2, "antropic/opus", "unknown provider"),
        (2, "replay/mailbox --max-cost 5", "leave out --max-cost"),
        (2, &local("--temperature=-1"), "--temperature"),
        (2, &local("--max-output-tokens 0"), "--max-output-tokens"),
        (2, &local("--recording r"), "only for"),
        (2, &local("--protocol decisions --api-key-env MY_KEY"), "calls no tools"),
        (0, &local("--api-key-env MY_KEY"), "could not begin: MY_KEY is not set"),
    ] {
        refused(&bench, code, &format!("bench {line} --dry-run"), expected);
    }
    assert!(!bench.home().exists() && server.requests() == 0);
}

#[test]
fn a_key_comes_from_the_environment_then_here_then_the_home_and_is_never_stored() {
    let (bench, server) = (Bench::new(), Server::new(vec![]));
    let line = server.generate("--api-key-env MY_KEY");
    bench.write("home/.env", "\u{feff}MY_KEY=canary-home\r\n");
    let mut printed = vec![run(&bench, &line)];
    bench.write(".env", "export MY_KEY=\"canary-here\"\n");
    printed.push(run(&bench, &line));
    printed.push(bench.command(&words(&line)).env("MY_KEY", "canary-set").output().unwrap().into());
    let keys: Vec<_> = server.state().requests.iter().map(|request| request.0.clone()).collect();
    assert_eq!(keys, ["canary-home", "canary-here", "canary-set"]);

    printed.push(run(&bench, &server.generate("--name url").replace("/v1", "/v2?key=canary-url")));
    bench.write(".env", "\nMY_KEY: canary-bad\n");
    printed.push(run(&bench, &line));
    assert!(printed[4].stderr.contains(".env: line 2"), "{:?}", printed[4]);
    for id in ["local-m-run1", "local-m-run2", "local-m-run3", "url-run1"] {
        printed.push(bench.ok(&["run", "show", id, "--transcript", "--json"]));
    }
    assert!(!format!("{printed:?}").contains("canary"), "{printed:#?}");
}

#[test]
fn a_bad_line_for_one_variable_does_not_send_the_key_of_another() {
    let (bench, server) = (Bench::new(), Server::new(vec![]));
    bench.write(".env", "MOONSHOT_API_KEY: meant\nKIMI_API_KEY=other\n");
    refused(&bench, 1, &server.generate("").replace("local/", "kimi/"), ".env: line 1");
    assert_eq!(server.requests(), 0);
}

#[test]
fn a_forecast_counts_the_price_of_writing_to_anthropics_cache() {
    let bench = Bench::new();
    let price = |model| format!("[prices.\"{model}\"]\ninput = 10\ncached = 0\noutput = 0\n");
    bench.write("home/chessbench.toml", price("anthropic/m") + &price("openai/m"));
    let runs = &json_of(&bench, 0, "bench anthropic/m openai/m --dry-run")["runs"];
    // Of the million tokens that are assumed, 150,000 are not read from the cache.
    assert_eq!([&runs[0]["cost_usd"], &runs[1]["cost_usd"]], [3.0, 1.5]);
}

#[test]
fn flags_win_over_a_models_table_which_wins_over_the_defaults() {
    let (bench, server) = (Bench::new(), Server::new(vec![]));
    let config = format!(
        "[defaults]\ntemperature = 0.1\nmax_output_tokens = 700\n\
         [models.mine]\nmodel = \"local/m\"\nbase_url = \"{}\"\nname = \"My Model\"\ntemperature = 0.2\n",
        server.url
    );
    bench.write("home/chessbench.toml", &config);
    assert_has(
        &json_of(&bench, 1, "generate mine"),
        json!({"entrant": "My Model", "model": "local/m", "temperature": 0.2, "output_cap": 700}),
    );
    let flagged = json_of(&bench, 1, "generate mine --temperature 0.3");
    assert_eq!(flagged["entrant"], "local-m-t0.3-max700");
    assert_eq!(server.state().requests[1].1["temperature"], 0.3);
    refused(&bench, 2, "generate mien", "did you mean `mine`?");
    bench.write("home/chessbench.toml", config.replace("base_url", "base_uri"));
    refused(&bench, 1, "generate mine", "chessbench.toml: line 6: unknown field `base_uri`");
}

#[test]
fn a_config_outside_the_home_is_not_passed_over_in_silence() {
    let bench = Bench::new();
    let config = "[models.mine]\nmodel = \"replay/x\"\n";
    bench.write("chessbench.toml", config);
    refused(&bench, 2, "generate mine", "./chessbench.toml is not read; its place is");
    let powershell = format!("\u{feff}{config}");
    let bytes: Vec<u8> = powershell.encode_utf16().flat_map(u16::to_le_bytes).collect();
    bench.write("home/chessbench.toml", bytes);
    assert!(bench.fails(2, &words("generate mine")).starts_with("error: a replay needs"));
}

/// The first block of `language` in a page of the manual.
fn example<'a>(page: &'a str, language: &str) -> &'a str {
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

#[test]
fn the_manuals_examples_work() {
    let (bench, server) = (Bench::new(), Server::new(vec![]));
    let config = example(include_str!("../../docs/configuration.md"), "toml");
    bench.write("home/chessbench.toml", config.replace("http://localhost:8080/v1", &server.url));
    let local = json_of(&bench, 1, "generate qwen");
    assert_has(&local, json!({"model": "local/qwen3-coder", "turns": 1, "max_cost_usd": null}));
    let opus = format!("generate opus --base-url {}", server.url);
    refused(&bench, 1, &opus, "ANTHROPIC_API_KEY is not set");

    bench.write("r", example(include_str!("../../docs/runs.md"), "json"));
    assert_eq!(json_of(&bench, 0, "generate replay/x --recording r")["engine"], "x");
}

#[test]
fn every_help_page_shows_examples() {
    for command in ["generate", "run", "run list", "run show", "run similarity"] {
        let help = Bench::new().ok(&words(&format!("{command} --help"))).stdout;
        assert!(help.contains(&format!("Examples:\n  chessbench {command}")), "{help}");
    }
}
