//! Applies the tenant's budget.

use anyhow::Result;
use serde_json::json;

use super::change::Change;
use super::{Pass, file};

impl Pass<'_> {
    pub(super) async fn budget(&mut self, declared: &file::Budget) -> Result<()> {
        let (current, wanted) = (self.api.get("/budget").await?, json!(declared));
        self.save(Change::between("budget", Some(&current), &wanted), "/budget", None, Some(current), wanted)
            .await
    }
}
