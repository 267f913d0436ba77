//! Compiled setups, cached by revision. A revision never changes, so the cache is never stale.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::domain::access::identity::TenantId;
use crate::domain::catalog::skill::Skill;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::domain::common::names::new_id;
use crate::domain::deployment::binding::Binding;
use crate::domain::deployment::checks::ChecksOf;
use crate::domain::deployment::deployment::Deployment;
use crate::domain::deployment::setup::{Revision, Setup};
use crate::domain::deployment::team::Member;
use crate::domain::session::call::simulation::Simulation;
use crate::store::catalog::skill;
use crate::store::db::database::{Database, Sql};
use crate::store::deployment::{agent, binding, deployment};

pub struct Setups {
    context_skill: Arc<Skill>,
    pub checks_of: ChecksOf,
    by_revision: Mutex<HashMap<String, Arc<Setup>>>,
}

impl Setups {
    pub fn new(context_skill: Skill, checks_of: ChecksOf) -> Self {
        Self { context_skill: Arc::new(context_skill), checks_of, by_revision: Mutex::default() }
    }

    /// `member` is who works in a Team, if not its lead.
    pub async fn get(
        &self,
        database: &Database,
        tenant: &TenantId,
        id: &str,
        simulation: Option<&Simulation>,
        member: Option<&Member>,
    ) -> Result<Arc<Setup>> {
        let offered = simulation.and_then(|simulation| simulation.skill.as_ref());
        let withheld = simulation.and_then(|simulation| simulation.without_skill.as_deref());
        let mut key =
            offered.map_or_else(|| id.to_owned(), |skill| format!("{id} {} {}", skill.source, skill.digest));
        key.extend(withheld.map(|skill| format!(" without {skill}")));
        key.extend(
            member.map(|member| format!(" {} {} {}", member.agent, member.agent_version, member.role)),
        );
        let cache = || self.by_revision.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(setup) = cache().get(&key) {
            return Ok(setup.clone());
        }
        let mut revision = deployment::revision(database, tenant, id).await?;
        if let Some(member) = member {
            revision.agent =
                Some(agent::version(database, tenant, &member.agent, member.agent_version).await?);
        }
        offered.iter().for_each(|skill| revision.offer(skill));
        withheld.iter().for_each(|skill| revision.withhold(skill));
        let unsaved = revision.unsaved.iter().flat_map(|unsaved| &unsaved.skills);
        let unlisted: Vec<_> = unsaved.chain(offered).cloned().collect();
        let setup = Arc::new(self.compile(database, tenant, revision, member, unlisted).await?);
        let mut cache = cache();
        if cache.len() >= limits::CACHED_SETUPS {
            cache.retain(|_, _| rand::random());
        }
        cache.insert(key, setup.clone());
        Ok(setup)
    }

    pub async fn current(
        &self,
        database: &Database,
        tenant: &TenantId,
        deployment: &str,
    ) -> Result<Arc<Setup>> {
        self.get(database, tenant, &deployment::revision_id(database, tenant, deployment).await?, None, None)
            .await
    }

    /// Caches nothing, so the revision may be a draft. `unlisted` has the Skills that the catalog may lack.
    pub async fn compile(
        &self,
        sql: &impl Sql,
        tenant: &TenantId,
        revision: Revision,
        member: Option<&Member>,
        unlisted: impl IntoIterator<Item = Skill>,
    ) -> Result<Setup> {
        let mut skills: Vec<_> = unlisted.into_iter().map(Arc::new).collect();
        for bound in
            revision.bindings.iter().filter(|binding| !binding.disabled).map(|binding| &binding.skill)
        {
            if skills.iter().all(|known| known.reference() != *bound) {
                skills.extend(skill::even_if_withdrawn(sql, tenant, bound).await?.map(Arc::new));
            }
        }
        Setup::compile(revision, member, &skills, self.context_skill.clone(), self.checks_of)
    }

    /// What the deployment would admit and send with these in place of its bindings of the same names.
    pub async fn draft(
        &self,
        sql: &impl Sql,
        tenant: &TenantId,
        deployment: Deployment,
        changed: Vec<Binding>,
        unlisted: Vec<Skill>,
    ) -> Result<Setup> {
        let mut bindings = binding::all(sql, tenant, &deployment.id).await?;
        bindings.retain(|bound| changed.iter().all(|new| new.name != bound.name));
        bindings.extend(changed);
        let revision =
            Revision { id: new_id("rev"), deployment, agent: None, team: None, bindings, unsaved: None };
        self.compile(sql, tenant, revision, None, unlisted).await
    }
}
