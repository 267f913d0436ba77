//! Applies a deployment's cases. One that the file does not list is left alone, since most are saved from Sessions.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::change::Change;
use super::{Pass, file};
use crate::cli::client::items;
use crate::cli::exit::bad_input;
use crate::domain::authoring::evaluation::case::{Case, SaveCase};
use crate::domain::common::document::typed;

impl Pass<'_> {
    pub(super) async fn cases(&mut self, deployment: &str, declared: &file::Deployment) -> Result<()> {
        for (name, case) in &declared.cases {
            let record = format!("deployments.{deployment}.cases.{name}");
            if declared.agent.is_none() && declared.team.is_none() {
                return Err(bad_input("a case needs an `agent` or a `team` to answer it"))
                    .context(format!("`{record}`"));
            }
            self.case(&record, deployment, name, case).await.context(format!("`{record}`"))?;
        }
        Ok(())
    }

    async fn case(
        &mut self,
        record: &str,
        deployment: &str,
        name: &str,
        declared: &file::Case,
    ) -> Result<()> {
        let wanted = json!(declared);
        typed::<SaveCase>(wanted.clone())?.check()?;
        Case::written(name, deployment, declared.messages.clone(), chrono::Utc::now()).check()?;
        let path = format!("/deployments/{deployment}/cases/{name}");
        let mut current = self.api.find_record(&path).await?;
        if let Some(current) = &mut current {
            current["messages"] =
                items(&current["messages"]).iter().map(|message| message["input"].clone()).collect::<Value>();
        }
        self.save(Change::between(record, current.as_ref(), &wanted), &path, None, current, wanted).await
    }
}
