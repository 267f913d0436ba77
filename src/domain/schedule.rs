//! Schedules: tasks that a conversation has set to start later, once or again and again.

use chrono::{NaiveDateTime, SubsecRound, TimeZone};
use chrono_tz::Tz;
use croner::Cron;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::task::Source;
use super::{DateTime, json, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleStatus {
    Active,
    Completed,
    Canceled,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Schedule {
    pub id: String,
    pub status: ScheduleStatus,
    pub deployment: String,
    #[serde(flatten)]
    pub source: Source,
    pub instructions: String,
    #[serde(flatten)]
    pub timing: Timing,
    /// The work Run of its latest task.
    pub last_run: Option<String>,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ScheduleTiming)]
pub struct Timing {
    /// Null for a schedule that starts once.
    pub cron: Option<String>,
    pub time_zone: String,
    /// Null once it is no longer active.
    pub next_at: Option<DateTime>,
}

/// The ways that a model can say when. Exactly one of the first three is given.
#[derive(Deserialize)]
pub struct When {
    #[serde(alias = "seconds")]
    in_seconds: Option<u32>,
    #[serde(alias = "until")]
    at: Option<String>,
    cron: Option<String>,
    time_zone: Option<String>,
}

impl When {
    pub fn timing(self, now: DateTime) -> Result<Timing, String> {
        let time_zone = self.time_zone.unwrap_or_else(|| "UTC".into());
        let zone = zone(&time_zone)?;
        let next = match (self.in_seconds, &self.at, &self.cron) {
            (Some(seconds), None, None) => now + chrono::Duration::seconds(seconds.into()),
            (None, Some(at), None) => moment(at, zone)?,
            (None, None, Some(cron)) => next_match(cron, zone, now)?,
            _ => return Err("Say when in exactly one way: `seconds` or `until` to wait, and `in_seconds`, `at` or `cron` to schedule.".into()),
        };
        if next <= now || (self.cron.is_none() && (next - now).num_days() >= limits::TIMER_DAYS) {
            let now = json::word(&now.trunc_subsecs(0));
            return Err(format!(
                "The time must be within the next {} days. It is now {now}.",
                limits::TIMER_DAYS
            ));
        }
        Ok(Timing { cron: self.cron, time_zone, next_at: Some(next) })
    }
}

impl Timing {
    /// Times that passed while no worker ran are not made up for.
    pub fn after(&self, now: DateTime) -> Option<DateTime> {
        next_match(self.cron.as_ref()?, zone(&self.time_zone).ok()?, now).ok()
    }
}

fn zone(name: &str) -> Result<Tz, String> {
    name.parse().map_err(|_| format!("`time_zone` must be an IANA name such as `Europe/Oslo`, not `{name}`."))
}

fn moment(text: &str, zone: Tz) -> Result<DateTime, String> {
    if let Ok(exact) = text.parse::<DateTime>() {
        return Ok(exact);
    }
    let local = text.parse().or_else(|_| NaiveDateTime::parse_from_str(text, "%Y-%m-%dT%H:%M"));
    let local = local.map_err(|_| format!("`{text}` is not a time such as `2027-01-31T09:00`."))?;
    let found = zone.from_local_datetime(&local).earliest();
    found.map(|time| time.to_utc()).ok_or_else(|| format!("The clocks of {zone} skip `{text}`."))
}

fn next_match(cron: &str, zone: Tz, after: DateTime) -> Result<DateTime, String> {
    // A sixth field would be seconds.
    if cron.split_whitespace().count() != 5 {
        return Err("`cron` must have five fields: minute, hour, day of month, month and day of week.".into());
    }
    let after = after.trunc_subsecs(0).with_timezone(&zone);
    let next = cron.parse::<Cron>().and_then(|cron| cron.find_next_occurrence(&after, false));
    next.map(|time| time.to_utc()).map_err(|error| format!("`cron` gives no time: {error}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daily_time_follows_its_zone_through_both_clock_changes() {
        let next = |cron: &str, after: &str| {
            let timing = Timing { cron: Some(cron.into()), time_zone: "Europe/Oslo".into(), next_at: None };
            json::word(&timing.after(after.parse().unwrap()).unwrap())
        };
        assert_eq!(next("0 9 * * *", "2027-03-27T07:59:59Z"), "2027-03-27T08:00:00Z");
        assert_eq!(next("0 9 * * *", "2027-03-27T08:00:00.2Z"), "2027-03-28T07:00:00Z");
        assert_eq!(next("30 2 * * *", "2027-03-27T12:00:00Z"), "2027-03-28T01:00:00Z");
        assert_eq!(next("30 2 * * *", "2027-10-31T00:30:00Z"), "2027-11-01T01:30:00Z");
    }
}
