//! Saving the tenant's budget.

use crate::domain::common::error::{Result, next_version, require};
use crate::domain::policy::budget::{Budget, SaveBudget};
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store::db::database::Transaction;
use crate::store::policy::budget;

pub async fn save(services: &Services, command: &Command, save: SaveBudget) -> Result<Done<Budget>> {
    require!(
        save.monthly_tokens.is_some() || save.monthly_usd.is_some(),
        "Send `monthly_tokens`, `monthly_usd` or both."
    );
    require!(
        save.monthly_tokens.flatten().is_none_or(|tokens| tokens >= 0),
        "`monthly_tokens` must not be negative."
    );
    let saving = async |sql: &Transaction, _| {
        let current = budget::get(sql, command.tenant()).await?;
        let version = next_version((current.version > 0).then_some(current.version), save.expected_version)?;
        let saved = Budget {
            monthly_tokens: save.monthly_tokens.unwrap_or(current.monthly_tokens),
            monthly_usd: save.monthly_usd.unwrap_or(current.monthly_usd),
            version,
            ..current
        };
        budget::save(sql, command.tenant(), &saved).await?;
        Ok(saved)
    };
    command.once(services, lock::BUDGETS, saving).await
}
