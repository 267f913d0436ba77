//! `countersign usage` and `countersign budget`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::cli::client::{Client, encoded, items, query, text};
use crate::cli::describe;
use crate::cli::output::{Output, say};

#[derive(Args)]
pub struct Report {
    /// What each row is for
    #[arg(long, value_delimiter = ',', default_value = "deployment,model", value_parser = ["day", "deployment", "model", "principal"])]
    by: Vec<String>,
    /// The first day, in UTC, as in 2026-03-01 [default: 29 days before the last]
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// The last day [default: today]
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    #[arg(long)]
    deployment: Option<String>,
    #[arg(long)]
    model: Option<String>,
    #[arg(long)]
    principal: Option<String>,
}

pub async fn report(
    Report { by, since, until, deployment, model, principal }: Report,
    output: Output,
) -> Result<()> {
    let api = Client::find()?;
    if let Some(name) = &deployment {
        // A misspelt name would read as a deployment that cost nothing.
        api.get(&format!("/deployments/{}", encoded(name))).await?;
    }
    let given = [
        ("group_by", Some(by.join(","))),
        ("since", since),
        ("until", until),
        ("deployment", deployment),
        ("model", model),
        ("principal", principal),
    ];
    let path = format!("/usage?{}", query(&given.each_ref().map(|(name, value)| (*name, value.as_deref()))));
    let mut report = api.get(&path).await?;
    if !report["next_cursor"].take().is_null() {
        report["data"] = api.list(&path, usize::MAX).await?.into();
    }
    if output.json {
        output.record(&report, "");
        return Ok(());
    }
    let mut rows = items(&report["data"]).to_vec();
    rows.iter_mut().for_each(|row| row["cost"] = describe::cost(row).into());
    let groups = [
        ("DAY", "/day"),
        ("DEPLOYMENT", "/deployment_name"),
        ("MODEL", "/model"),
        ("PRINCIPAL", "/principal"),
    ];
    let counts = [
        ("INPUT", "/input_tokens"),
        ("CACHED", "/cached_input_tokens"),
        ("OUTPUT", "/output_tokens"),
        ("TOKENS", "/total_tokens"),
        ("COST", "/cost"),
    ];
    let groups = groups.into_iter().filter(|(heading, _)| by.contains(&heading.to_lowercase()));
    output.table(&rows, &groups.chain(counts).collect::<Vec<_>>(), "No model was called.");
    say(format!(
        "From {} to {}: {}.",
        text(&report["since"]),
        text(&report["until"]),
        describe::usage(&report["usage"])
    ));
    Ok(())
}

#[derive(Args)]
pub struct Budget {
    /// In US dollars, or none
    #[arg(long, value_name = "AMOUNT", value_parser = number_or_none)]
    monthly_usd: Option<Value>,
    /// A number, or none
    #[arg(long, value_name = "COUNT", value_parser = number_or_none)]
    monthly_tokens: Option<Value>,
}

fn number_or_none(given: &str) -> Result<Value, &'static str> {
    match given.eq_ignore_ascii_case("none") {
        true => Ok(Value::Null),
        false => given.parse().map(Value::Number).map_err(|_| "it must be a number, or none"),
    }
}

pub async fn budget(Budget { monthly_usd, monthly_tokens }: Budget, output: Output) -> Result<()> {
    let api = Client::find()?;
    let mut budget = api.get("/budget").await?;
    let given = [("monthly_usd", monthly_usd), ("monthly_tokens", monthly_tokens)];
    let mut save: Value = given.into_iter().filter_map(|(field, value)| Some((field, value?))).collect();
    if save != json!({}) {
        save["expected_version"] = budget["version"].clone();
        budget = api.put("/budget", &save).await?;
    }
    let of = |used: String, most: Option<String>| {
        json!(format!(
            "{used} used this month, {}",
            most.map_or("with no limit".into(), |most| format!("of {most}"))
        ))
    };
    let unpriced = budget["unpriced_tokens"].as_u64().filter(|tokens| *tokens > 0);
    let facts = describe::fields(&[
        (
            "Dollars",
            &of(
                describe::dollars(&budget["used_usd"]).unwrap_or_default(),
                describe::dollars(&budget["monthly_usd"]),
            ),
        ),
        (
            "Tokens",
            &of(
                budget["used_tokens"].to_string(),
                budget["monthly_tokens"].as_number().map(ToString::to_string),
            ),
        ),
        ("Unpriced", &unpriced.map(|tokens| format!("{tokens} tokens, of models with no `prices`")).into()),
    ]);
    output.record(&budget, facts);
    Ok(())
}
