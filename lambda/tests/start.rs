//! The journeys are in the main package's `tests/it/lambda`, beside the harness. This test also makes
//! `cargo test` build the functions that those run.

use std::process::Command;

#[test]
fn a_function_takes_its_secrets_from_secrets_manager_only() {
    for function in [env!("CARGO_BIN_EXE_countersign-api"), env!("CARGO_BIN_EXE_countersign-worker")] {
        let plain = [
            ("DATABASE_URL", "postgres://127.0.0.1/none"),
            ("COUNTERSIGN_MASTER_KEY", "none"),
            ("CLAWHUB_REGISTRY", "http://127.0.0.1:0"),
        ];
        let output = Command::new(function).env_clear().envs(plain).output().unwrap();
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains("set COUNTERSIGN_DATABASE_URL_SECRET"));
    }
}
