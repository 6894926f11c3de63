//! Logging in to the server.

use std::process::Command;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use nkeys::KeyPair;
use serde_json::{Value, json};

use crate::{
    SHORT, Worker, actors,
    common::{Printed, assert_says, text},
    nats::Nats,
    stored,
};

const SECRET: &str = "s3cr/et";
const IN_A_URL: &str = "s3cr%2Fet";

/// Plays a round with both sides logged in this way, and checks that `wrong` is refused with `advice`.
fn logs_in(url: &str, variables: &[(&str, &str)], wrong: &str, advice: &str) {
    let (arena, worker) = (actors(&["a", "b"], ""), Worker::with(url, "one", variables));
    let compete = |url: &str, variables: &[(&str, &str)]| {
        let mut command = arena.command(&format!("compete --nats {url} --max-games 2 {SHORT}"));
        Printed::from(command.envs(variables.iter().copied()).output().unwrap())
    };
    let (played, refused) = (compete(url, variables), compete(wrong, &[]));
    assert_eq!(
        (played.code, refused.code, stored(&arena)),
        (Some(0), Some(1), 2),
        "{played:?} {refused:?}"
    );
    assert_says(&refused.stderr, advice);
    let help = arena.command("worker --help").env("NATS_URL", url).output().unwrap();
    let all = format!("{played:?}{refused:?}{}{:?}", worker.running.stderr(), Printed::from(help));
    assert!(!all.contains("s3cr"), "{all}");
}

#[test]
fn by_token() {
    let nats = Nats::start(&format!("authorization {{ token: \"{SECRET}\" }}"));
    let with = |user: &str| nats.url().replace("//", &format!("//{user}@"));
    logs_in(&nats.url(), &[("NATS_TOKEN", SECRET)], &with("s3crut"), "NATS_TOKEN");
    logs_in(&with(IN_A_URL), &[], &nats.url(), "authorization violation");
}

#[test]
fn by_password() {
    let nats = Nats::start(&format!("authorization {{ user: me, password: \"{SECRET}\" }}"));
    let with = |password: &str| nats.url().replace("//", &format!("//me:{password}@"));
    logs_in(&with(IN_A_URL), &[], &with("s3crut"), "NATS_PASSWORD");
    logs_in(
        &nats.url(),
        &[("NATS_USER", "me"), ("NATS_PASSWORD", SECRET)],
        &nats.url(),
        "NATS_USER",
    );
    let mangled = actors(&[], "").exits(2, "worker --nats nats://me:s3cr@[").stderr;
    assert!(mangled.contains("nats://HOST:4222") && !mangled.contains("s3cr"), "{mangled}");
}

#[test]
fn by_certificate() {
    let files = actors(&[], "").bench;
    let make = |name: &str, more: &str| {
        let line = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -keyout {name}.key -out {name}.pem {more}"
        );
        let mut command = Command::new("openssl");
        assert!(
            command
                .args(line.split_whitespace())
                .current_dir(files.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    make("ca", "");
    make(
        "leaf",
        "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let [ca, leaf, key] = ["ca.pem", "leaf.pem", "leaf.key"].map(|name| files.path(name));
    let nats = Nats::start(&format!(
        "tls {{ cert_file: {leaf:?}, key_file: {key:?}, ca_file: {ca:?}, verify: true }}"
    ));
    let variables = [("NATS_CA", text(&ca)), ("NATS_CERT", text(&leaf)), ("NATS_KEY", text(&key))];
    logs_in(&nats.url().replace("nats:", "tls:"), &variables, &nats.url(), "--nats-ca");
}

#[test]
fn by_credentials_file() {
    let jwt = |issuer: &KeyPair, subject: &KeyPair, mut claims: Value| {
        claims["version"] = json!(2);
        let body = json!({"iss": issuer.public_key(), "sub": subject.public_key(), "iat": 1, "nats": claims});
        let parts = [json!({"typ": "JWT", "alg": "ed25519-nkey"}), body];
        let signed = parts.map(|part| BASE64.encode(part.to_string())).join(".");
        format!("{signed}.{}", BASE64.encode(issuer.sign(signed.as_bytes()).unwrap()))
    };
    let (operator, user) = (KeyPair::new_operator(), KeyPair::new_user());
    let (system, account) = (KeyPair::new_account(), KeyPair::new_account());
    let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1, "wildcards": true, "imports": -1,
        "exports": -1, "disk_storage": -1, "streams": -1, "consumer": -1});
    let nats = Nats::start(&format!(
        "operator: {}\nsystem_account: {1}\nresolver: MEMORY\nresolver_preload {{\n{1}: {2}\n{3}: {4}\n}}",
        jwt(&operator, &operator, json!({"type": "operator"})),
        system.public_key(),
        jwt(&operator, &system, json!({"type": "account"})),
        account.public_key(),
        jwt(&operator, &account, json!({"type": "account", "limits": limits})),
    ));
    let block = |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
    let claims = json!({"type": "user", "subs": -1, "data": -1, "payload": -1});
    let credentials = block("NATS USER JWT", jwt(&account, &user, claims))
        + &block("USER NKEY SEED", user.seed().unwrap());
    let files = actors(&[], "").bench;
    let path = files.write("worker.creds", credentials);
    logs_in(&nats.url(), &[("NATS_CREDS", text(&path))], &nats.url(), "--nats-creds");
}
