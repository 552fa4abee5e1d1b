//! How a worker shows NATS who it is.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nkeys::KeyPair;
use serde_json::{Value, json};

use crate::cluster::refusal;
use crate::harness::{Folder, Service};
use crate::nats::Nats;
use crate::scene::assert_mentions;

/// Writes `NAME.pem` and `NAME.key`, and returns the settings with which NATS uses them.
fn certify(folder: &Folder, name: &str) -> String {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let [certificate, key] = ["pem", "key"].map(|extension| format!("{name}.{extension}"));
    folder.write(&certificate, own.cert.pem());
    folder.write(&key, own.signing_key.serialize_pem());
    format!("cert_file: {:?}, key_file: {:?}", folder.path(&certificate), folder.path(&key))
}

/// A JWT as NATS takes them.
fn vouch(issuer: &KeyPair, subject: &KeyPair, mut nats: Value) -> String {
    nats["version"] = 2.into();
    let claims = json!({"iss": issuer.public_key(), "sub": subject.public_key(), "iat": 1, "nats": nats});
    let parts = [json!({"typ": "JWT", "alg": "ed25519-nkey"}), claims];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

/// The `.creds` file of a new user of the account.
fn credentials(account: &KeyPair) -> String {
    let user = KeyPair::new_user();
    let jwt = vouch(account, &user, json!({"type": "user", "subs": -1, "data": -1, "payload": -1}));
    let block =
        |title: &str, text: &str| format!("-----BEGIN {title}-----\n{text}\n------END {title}------\n\n");
    block("NATS USER JWT", &jwt) + &block("USER NKEY SEED", &user.seed().unwrap())
}

#[test]
fn a_worker_logs_in_over_tls_and_shows_no_password() {
    let folder = Folder::new();
    let tls = certify(&folder, "nats");
    let nats = Nats::start(&format!("tls {{ {tls} }}\nauthorization {{ user: duty, password: sesame }}"));
    let settings = "[cluster]\nuser = 'duty'\npassword = { file = 'secret' }\n";
    folder.write("secret", "sesame");
    folder.write("deployment.toml", settings);
    assert_mentions(&refusal(&folder, &nats.arguments()), &["cannot connect to NATS", "certificate"]);

    folder.write("secret", "barley");
    folder.write("deployment.toml", format!("{settings}ca = 'nats.pem'"));
    let refused = refusal(&folder, &nats.arguments());
    assert!(refused.contains("authorization violation") && !refused.contains("barley"), "{refused}");

    folder.write("secret", "sesame");
    let worker = Service::start_with(folder, &nats.arguments());
    assert_eq!(worker.admin().list("tokens").len(), 1);
    assert!(!fs::read_to_string(worker.folder.path("data/cluster.json")).unwrap().contains("sesame"));
}

#[test]
fn a_worker_shows_its_certificate() {
    let folder = Folder::new();
    let [tls, _] = ["nats", "worker"].map(|name| certify(&folder, name));
    let nats =
        Nats::start(&format!("tls {{ {tls}, verify: true, ca_file: {:?} }}", folder.path("worker.pem")));
    let settings = "[cluster]\nca = 'nats.pem'\n";
    folder.write("deployment.toml", settings);
    assert_mentions(&refusal(&folder, &nats.arguments()), &["cannot connect to NATS"]);

    folder.write("deployment.toml", format!("{settings}certificate = 'worker.pem'\nkey = 'worker.key'"));
    assert_eq!(Service::start_with(folder, &nats.arguments()).admin().list("tokens").len(), 1);
}

#[test]
fn a_worker_logs_in_with_a_file_of_credentials() {
    let (operator, system, account) =
        (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_account());
    let unlimited = ["subs", "conn", "data", "payload", "mem_storage", "disk_storage", "streams", "consumer"];
    let limits: Value = unlimited.into_iter().map(|limit| (limit, -1)).collect();
    let nats = Nats::start(&format!(
        "operator: {:?}\nsystem_account: {system_key}\nresolver: MEMORY\nresolver_preload {{ {system_key}: {:?}, {}: {:?} }}",
        vouch(&operator, &operator, json!({"type": "operator"})),
        vouch(&operator, &system, json!({"type": "account"})),
        account.public_key(),
        vouch(&operator, &account, json!({"type": "account", "limits": limits})),
        system_key = system.public_key(),
    ));
    let folder = Folder::new();
    folder.write("deployment.toml", "[cluster]\ncredentials = 'worker.creds'");
    folder.write("worker.creds", "garbage");
    assert_mentions(&refusal(&folder, &nats.arguments()), &["worker.creds", "cannot be used"]);
    folder.write("worker.creds", credentials(&KeyPair::new_account()));
    assert_mentions(&refusal(&folder, &nats.arguments()), &["authorization violation"]);

    folder.write("worker.creds", credentials(&account));
    assert_eq!(Service::start_with(folder, &nats.arguments()).admin().list("tokens").len(), 1);
}
