//! TLS to Postgres, with libpq's `sslmode` and `sslrootcert`.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;

use nix::unistd::{Uid, User};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::*;

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// A cluster that takes TCP connections only over TLS, with a certificate for 127.0.0.1 signed by `root.pem`.
fn start_cluster(folder: &Path, port: u16) -> Cluster {
    let (root, key) = (authority("Root"), KeyPair::generate().unwrap());
    let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &root).unwrap();
    for (name, content) in [
        ("root.pem", root.pem()),
        ("stranger.pem", authority("Stranger").pem()),
        ("server.pem", certificate.pem()),
        ("server.key", key.serialize_pem()),
        ("hba.conf", "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n".into()),
    ] {
        fs::write(folder.join(name), content).unwrap();
    }
    // Postgres takes only a key that its own user alone can read.
    fs::set_permissions(folder, PermissionsExt::from_mode(0o755)).unwrap();
    fs::set_permissions(folder.join("server.key"), PermissionsExt::from_mode(0o600)).unwrap();
    if Uid::effective().is_root() {
        let nobody = User::from_name("nobody").unwrap().unwrap();
        chown(folder.join("server.key"), Some(nobody.uid.as_raw()), None).unwrap();
    }
    let folder = folder.display();
    let settings = [
        "listen_addresses=127.0.0.1".into(),
        format!("port={port}"),
        "ssl=on".into(),
        format!("ssl_cert_file={folder}/server.pem"),
        format!("ssl_key_file={folder}/server.key"),
        format!("hba_file={folder}/hba.conf"),
    ];
    Cluster::start(&settings.iter().flat_map(|setting| ["--set", setting]).collect::<Vec<_>>())
}

/// Gives the complaint, if it could not connect.
async fn migrate(url: &str) -> Option<String> {
    let mut command = tokio::process::Command::from(countersign());
    let output = command.args(["admin", "migrate"]).env("DATABASE_URL", url).output().await.unwrap();
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}

#[tokio::test]
async fn each_mode_checks_what_libpq_checks() {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let cluster = start_cluster(folder.path(), port);
    let mut database = cluster.database().await;
    let (client, password) = (database.connect().await, rand::random::<u128>());
    client.batch_execute(&format!("ALTER ROLE countersign PASSWORD '{password}'")).await.unwrap();
    let name: String = client.query_one("SELECT current_database()", &[]).await.unwrap().get(0);
    let url = |host: &str, mode: &str, root: Option<&str>| {
        let root = root.map(|file| format!("&sslrootcert={}", folder.path().join(file).display()));
        format!(
            "postgres://countersign:{password}@{host}:{port}/{name}?sslmode={mode}{}",
            root.unwrap_or_default()
        )
    };

    for (host, mode, root, refusal) in [
        ("127.0.0.1", "verify-full", Some("root.pem"), None),
        ("127.0.0.1", "verify-full", Some("stranger.pem"), Some("UnknownIssuer")),
        ("127.0.0.1", "verify-full", Some("missing.pem"), Some("sslrootcert")),
        ("localhost", "verify-full", Some("root.pem"), Some("not valid for name")),
        ("localhost", "verify-ca", Some("root.pem"), None),
        ("localhost", "verify-ca", Some("stranger.pem"), Some("UnknownIssuer")),
        ("localhost", "require", None, None),
        ("localhost", "require", Some("stranger.pem"), Some("UnknownIssuer")),
        ("localhost", "prefer", None, None),
        ("127.0.0.1", "disable", None, Some("no encryption")),
    ] {
        match (migrate(&url(host, mode, root)).await, refusal) {
            (Some(complaint), Some(refusal)) => {
                assert_contains(&complaint, refusal);
                assert!(!complaint.contains(&password.to_string()), "{complaint}");
            }
            (complaint, refusal) => assert_eq!(complaint.as_deref(), refusal, "{host} {mode} {root:?}"),
        }
    }

    database.url = url("127.0.0.1", "verify-full", Some("root.pem"));
    let server = Server::start(&database, &[], &[]).await;
    let key = database.create_key("acme", "user:ana", "admin").await;
    server.api(&key).get("/v1/me").await.is(200);
}
