//! `countersign credentials`. No secret is ever an argument, where a shell's history would keep it.

use anyhow::Result;
use clap::Subcommand;
use serde_json::{Value, json};

use super::run::json_object;
use crate::cli::client::{Client, encoded, text};
use crate::cli::exit::bad_input;
use crate::cli::output::Output;
use crate::cli::prompt;

#[derive(Subcommand)]
pub enum Command {
    /// List credentials, without their secrets (the default)
    List,
    /// Save or replace a credential. The secret is asked for, or read from standard input, a field to a line or a key file whole
    Set {
        name: String,
        /// Where the secret may be sent. May be given more than once [default: as it was]
        #[arg(long = "origin", value_name = "ORIGIN")]
        origins: Option<Vec<String>>,
        /// [default: as it was, or token]
        #[arg(long, value_parser = ["token", "basic", "website_login", "payment_card", "oauth", SERVICE_ACCOUNT])]
        kind: Option<String>,
        #[arg(long)]
        label: Option<String>,
        /// For kind oauth: the client's settings, as a JSON object
        #[arg(long, value_parser = json_object)]
        oauth: Option<Value>,
    },
    /// Print the link that authorizes an OAuth credential
    Authorize { name: String },
    /// Delete a credential, even one in use
    Delete { name: String },
}

pub const SERVICE_ACCOUNT: &str = "google_service_account";

/// The parser's own complaint could quote the key.
pub fn key_file(text: &str) -> Result<Value> {
    json_object(text.trim_start_matches('\u{feff}'))
        .map_err(|_| bad_input("the secret must be the whole of a service account's JSON key file"))
}

pub fn ask_for_secret(name: &str, kind: &str) -> Result<Value> {
    let fields: &[&str] = match kind {
        SERVICE_ACCOUNT if prompt::is_interactive() => {
            return Err(bad_input(format!(
                "give the key file of `{name}` on standard input, as in `< key.json`"
            )));
        }
        SERVICE_ACCOUNT => return key_file(&prompt::all_input()?),
        "basic" | "website_login" => &["username", "password"],
        "payment_card" => &["name", "number", "exp_month", "exp_year"],
        // A public client has none.
        "oauth" => {
            return Ok(prompt::secret(&format!("The client_secret of `{name}`, if any"))
                .map_or(json!({}), |typed| json!({"client_secret": typed})));
        }
        _ => &["token"],
    };
    let typed = fields.iter().map(|field| {
        let typed = prompt::secret(&format!("The {field} of `{name}`"))?;
        let number = typed.trim().parse::<u32>().ok().filter(|_| field.starts_with("exp_"));
        Ok((*field, number.map_or(json!(typed), Value::from)))
    });
    typed.collect()
}

pub async fn run(command: Option<Command>, output: Output) -> Result<()> {
    let (api, path) = (Client::find()?, |name: &str| format!("/credentials/{}", encoded(name)));
    match command.unwrap_or(Command::List) {
        Command::List => {
            let columns = [
                ("NAME", "/name"),
                ("KIND", "/kind"),
                ("ORIGINS", "/origins"),
                ("OWNER", "/owner"),
                ("SAVED", "/saved_at"),
            ];
            output.table(&api.list("/credentials", usize::MAX).await?, &columns, "No credentials.");
        }
        Command::Set { name, origins, kind, label, oauth } => {
            let current = api.find_record(&path(&name)).await?.unwrap_or_default();
            let or_kept =
                |given: Value, field: &str| if given.is_null() { current[field].clone() } else { given };
            let origins = or_kept(origins.into(), "origins");
            if origins.is_null() {
                return Err(bad_input(
                    "say where the secret may be sent, as in --origin https://api.example.com",
                ));
            }
            let kind = kind.as_deref().or(current["kind"].as_str()).unwrap_or("token");
            let save = json!({
                "kind": kind, "origins": origins, "label": or_kept(label.into(), "label"), "oauth": or_kept(oauth.into(), "oauth"),
                "secret": ask_for_secret(&name, kind)?, "expected_version": current["version"],
            });
            output.record(&api.put(&path(&name), &save).await?, format!("Saved `{name}`."));
        }
        Command::Authorize { name } => {
            let link = api.post(&(path(&name) + "/authorize"), &json!({})).await?;
            output.record(&link, text(&link["authorization_url"]));
        }
        Command::Delete { name } => {
            api.delete(&path(&name)).await?;
            output.record(&json!({"deleted": name}), format!("Deleted `{name}`."));
        }
    }
    Ok(())
}
