//! The locks that changes to definitions take, one for each tenant and kind of record.
//! Where a change needs two, it takes the one that stands first here.

pub const SKILLS: &str = "skills";
/// For cases and evaluations too, since each touches the other.
pub const PROPOSALS: &str = "proposals";
pub const AGENTS: &str = "agents";
pub const TEAMS: &str = "teams";
pub const DEPLOYMENTS: &str = "deployments";
pub const SCHEDULES: &str = "schedules";
pub const TRIGGERS: &str = "triggers";
pub const CREDENTIALS: &str = "credentials";
pub const PROFILES: &str = "profiles";
pub const PROJECTS: &str = "projects";
pub const OUTREACH: &str = "outreach";
pub const WEBHOOKS: &str = "webhooks";
pub const STANDING: &str = "standing-approvals";
pub const KEYS: &str = "keys";
pub const BUDGETS: &str = "budgets";
pub const RETENTION: &str = "retention";
pub const UPLOADS: &str = "uploads";
pub const AUDIT_CHAIN: &str = "audit-chain";
