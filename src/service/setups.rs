//! Compiled setups, cached by revision. A revision never changes, so the cache is never stale.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::domain::error::Result;
use crate::domain::limits;
use crate::domain::setup::Setup;
use crate::domain::skill::Skill;
use crate::domain::team::Member;
use crate::store::database::Database;
use crate::store::{agent, deployment, skill};

pub struct Setups {
    context_skill: Arc<Skill>,
    by_revision: Mutex<HashMap<String, Arc<Setup>>>,
}

impl Setups {
    pub fn new(context_skill: Skill) -> Self {
        Self { context_skill: Arc::new(context_skill), by_revision: Mutex::default() }
    }

    /// `offered` is a Skill that a simulation adds. `member` is who works in a Team, if not its lead.
    pub async fn get(
        &self,
        database: &Database,
        tenant: &str,
        id: &str,
        offered: Option<&Skill>,
        member: Option<&Member>,
    ) -> Result<Arc<Setup>> {
        let mut key =
            offered.map_or_else(|| id.to_owned(), |skill| format!("{id} {} {}", skill.source, skill.digest));
        key.extend(
            member.map(|member| format!(" {} {} {}", member.agent, member.agent_version, member.role)),
        );
        let cache = || self.by_revision.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(setup) = cache().get(&key) {
            return Ok(setup.clone());
        }
        let mut revision = deployment::revision(database, tenant, id).await?;
        if let Some(member) = member {
            revision.agent = agent::version(database, tenant, &member.agent, member.agent_version).await?;
        }
        let mut skills = Vec::new();
        for bound in
            revision.bindings.iter().filter(|binding| !binding.disabled).map(|binding| &binding.skill)
        {
            skills.extend(skill::even_if_withdrawn(database, tenant, bound).await?.map(Arc::new));
        }
        if let Some(skill) = offered {
            revision.offer(skill);
            skills.push(Arc::new(skill.clone()));
        }
        let setup = Arc::new(Setup::compile(revision, member, &skills, self.context_skill.clone())?);
        let mut cache = cache();
        if cache.len() >= limits::CACHED_SETUPS {
            cache.retain(|_, _| rand::random());
        }
        cache.insert(key, setup.clone());
        Ok(setup)
    }
}
