-- Each table has the columns that queries filter on, and a `record` with the whole as JSON.
-- Records are text, not jsonb: jsonb refuses \u0000 and reorders what providers have signed.

CREATE TABLE tenants (
    id text COLLATE "C" PRIMARY KEY,
    disabled boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE keys (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id text COLLATE "C" NOT NULL,
    -- The one lookup that no tenant leads, because it is what finds the tenant.
    token_hash text COLLATE "C" NOT NULL UNIQUE,
    principal text NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE idempotency_keys (
    tenant_id text COLLATE "C" NOT NULL,
    principal text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    request_hash text NOT NULL,
    result text,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, principal, key)
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

-- Definitions

CREATE TABLE credentials (
    tenant_id        text COLLATE "C" NOT NULL REFERENCES tenants,
    -- A principal, for a login or a card. Empty for the tenant's own.
    owner            text COLLATE "C" NOT NULL,
    name             text COLLATE "C" NOT NULL,
    record           text NOT NULL,
    ciphertext       bytea NOT NULL,
    -- Until then, one process alone may use the OAuth refresh token.
    refreshing_until timestamptz,
    PRIMARY KEY (tenant_id, owner, name)
);

CREATE TABLE profiles (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    key text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, key)
);

-- Skills that ship in the binary have the empty tenant, and are in every catalog.
CREATE TABLE skills (
    tenant_id text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,
    source    text COLLATE "C" NOT NULL,
    version   integer NOT NULL CHECK (version > 0),
    digest    text NOT NULL,
    -- What a search reads, so that it never loads a Skill's files.
    listing   text NOT NULL,
    -- Uninstalled: out of the catalog, and kept for the Runs that used it.
    withdrawn boolean NOT NULL DEFAULT false,
    record    text NOT NULL,
    PRIMARY KEY (tenant_id, id, source, version),
    UNIQUE (tenant_id, id, source, digest)
);

-- What the operator has said of an imported Skill's actions, for the next import to keep.
CREATE TABLE skill_overrides (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    source    text COLLATE "C" NOT NULL,
    record    text NOT NULL,
    PRIMARY KEY (tenant_id, source)
);

CREATE TABLE clawhub_installs (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    reference text COLLATE "C" NOT NULL,
    record    text NOT NULL,
    PRIMARY KEY (tenant_id, reference)
);

CREATE TABLE agents (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, name)
);

CREATE TABLE agent_versions (
    tenant_id text COLLATE "C" NOT NULL,
    agent_id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, agent_id, version),
    FOREIGN KEY (tenant_id, agent_id) REFERENCES agents
);

CREATE TABLE teams (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id        text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    record    text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, name)
);

CREATE TABLE team_versions (
    tenant_id text COLLATE "C" NOT NULL,
    team_id   text COLLATE "C" NOT NULL,
    version   integer NOT NULL,
    record    text NOT NULL,
    PRIMARY KEY (tenant_id, team_id, version),
    FOREIGN KEY (tenant_id, team_id) REFERENCES teams
);

CREATE TABLE agent_drafts (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id        text COLLATE "C" NOT NULL,
    status    text NOT NULL CHECK (status IN ('drafting', 'drafted', 'failed', 'applied')),
    record    text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE deployments (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    agent_id text COLLATE "C" NOT NULL,
    team_id     text COLLATE "C",
    profile_key text COLLATE "C" NOT NULL,
    revision_id text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, name),
    FOREIGN KEY (tenant_id, agent_id) REFERENCES agents
);

-- A deployment with its Agent and bindings, as each change left it. Rows never change.
CREATE TABLE deployment_revisions (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, deployment_id) REFERENCES deployments
);

CREATE TABLE bindings (
    tenant_id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, deployment_id, name),
    FOREIGN KEY (tenant_id, deployment_id) REFERENCES deployments
);

CREATE TABLE budgets (
    tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants,
    monthly_tokens bigint CHECK (monthly_tokens >= 0),
    version integer NOT NULL
);

-- Sessions. Only commit_session writes these tables, a Session's rows together, so they go without
-- foreign keys, each of which would lock its parent row on every insert.
--
-- The rows on a page tend to change in one batch, so half of it is kept for their heap-only updates.
--
-- An index that is partial on a column that is never null can serve only queries that name that column.
-- Without that, a plan made while the table was empty may use it for its `tenant_id` alone.

CREATE TABLE sessions (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    -- Set for a child or a task: the Session that a person opened.
    conversation_id text COLLATE "C",
    gateway boolean NOT NULL,
    metadata jsonb,
    -- Every change appends an event, so this is also the Session's version.
    last_seq bigint NOT NULL,
    open_runs text[] COLLATE "C" NOT NULL,
    transcript_from bigint NOT NULL,
    -- For retention. Not indexed, so that a change is a heap-only update.
    updated_at      timestamptz NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id)
) WITH (fillfactor = 50);
CREATE INDEX sessions_by_owner ON sessions (tenant_id, owner, id) WHERE owner IS NOT NULL;
CREATE UNIQUE INDEX one_gateway_session ON sessions (tenant_id, deployment_id, owner) WHERE gateway;
CREATE INDEX sessions_by_conversation ON sessions (tenant_id, conversation_id) WHERE conversation_id IS NOT NULL;

-- A row has all the events of one commit, which is a third as many rows as one for each.
CREATE TABLE events (
    tenant_id  text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    -- That of the last of them.
    seq        bigint NOT NULL,
    -- Lets a writer whose answer was lost recognise its own commit.
    commit_id  bigint NOT NULL,
    types      text[] NOT NULL,
    records    text[] NOT NULL,
    PRIMARY KEY (tenant_id, session_id, seq)
);

CREATE TABLE transcript_entries (
    tenant_id text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, session_id, position)
);

CREATE TABLE runs (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    requester text COLLATE "C" NOT NULL,
    parent_id     text COLLATE "C",
    status text NOT NULL
        CHECK (status IN ('queued', 'running', 'waiting', 'completed', 'failed', 'canceled')),
    metadata jsonb,
    created_at timestamptz NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id)
) WITH (fillfactor = 50);
CREATE INDEX runs_by_session ON runs (tenant_id, session_id, id) WHERE session_id IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (tenant_id, parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_requester ON runs (tenant_id, deployment_id, requester, created_at) WHERE requester IS NOT NULL;

CREATE TABLE action_calls (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    principal text COLLATE "C" NOT NULL,
    binding text NOT NULL,
    action text NOT NULL,
    status text NOT NULL CHECK (status IN (
        'ready', 'waiting_for_approval', 'denied', 'running', 'succeeded', 'failed', 'canceled',
        'compensating', 'compensated')),
    is_observation boolean NOT NULL,
    -- Calls of verification trials count towards nobody's totals.
    in_simulation boolean NOT NULL,
    created_at timestamptz NOT NULL,
    record text NOT NULL,
    -- Apart from the record, so that policy can read many calls without their outputs.
    output text,
    PRIMARY KEY (tenant_id, id)
) WITH (fillfactor = 60);
CREATE INDEX action_calls_by_run ON action_calls (tenant_id, session_id, run_id);
CREATE INDEX action_calls_by_principal ON action_calls (tenant_id, deployment_id, principal, created_at) WHERE principal IS NOT NULL;

CREATE TABLE approvals (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    status text NOT NULL CHECK (status IN (
        'pending', 'approved', 'rejected', 'changes_requested', 'expired', 'canceled')),
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX approvals_by_run ON approvals (tenant_id, session_id, run_id);
CREATE INDEX approvals_pending ON approvals (tenant_id, id) WHERE status = 'pending';

-- Requests for a credential or for setup. `session_id` is the conversation that shows the card.
CREATE TABLE cards (
    tenant_id     text COLLATE "C" NOT NULL,
    id            text COLLATE "C" NOT NULL,
    kind          text NOT NULL CHECK (kind IN ('credential request', 'setup request')),
    session_id    text COLLATE "C" NOT NULL,
    run_id        text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    status        text NOT NULL CHECK (status IN ('pending', 'completed', 'dismissed')),
    version       integer NOT NULL,
    record        text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX cards_by_session ON cards (tenant_id, session_id, id);
CREATE INDEX cards_pending ON cards (tenant_id, deployment_id) WHERE status = 'pending';

CREATE TABLE tasks (
    tenant_id     text COLLATE "C" NOT NULL,
    id            text COLLATE "C" NOT NULL,
    session_id    text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    record        text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX tasks_by_session ON tasks (tenant_id, session_id, id);

CREATE FUNCTION refuse_ledger_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'the task ledger is immutable';
END $$;
CREATE TRIGGER ledger_is_immutable BEFORE UPDATE ON tasks FOR EACH ROW EXECUTE FUNCTION refuse_ledger_change();
-- A row goes only when its Session or tenant is erased, by a transaction that says so.
CREATE TRIGGER ledger_is_kept BEFORE DELETE ON tasks FOR EACH ROW
WHEN (current_setting('countersign.erasing', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION refuse_ledger_change();

CREATE TABLE schedules (
    tenant_id     text COLLATE "C" NOT NULL,
    id            text COLLATE "C" NOT NULL,
    session_id    text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    status        text NOT NULL CHECK (status IN ('active', 'completed', 'canceled')),
    record        text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX schedules_by_session ON schedules (tenant_id, session_id, id);

-- Tokens are appended here, so that no request updates a shared row, and the sweep rolls them up.
CREATE TABLE usage_entries (
    tenant_id text COLLATE "C" NOT NULL,
    day date NOT NULL DEFAULT (now() AT TIME ZONE 'UTC')::date,
    deployment_id text COLLATE "C" NOT NULL,
    principal text COLLATE "C" NOT NULL,
    tokens bigint NOT NULL
);
CREATE INDEX usage_entries_by_principal ON usage_entries (tenant_id, day, deployment_id, principal);

-- A row with no deployment and no principal is the tenant's total for the day.
CREATE TABLE usage_days (
    tenant_id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    principal text COLLATE "C" NOT NULL,
    day date NOT NULL,
    tokens bigint NOT NULL,
    PRIMARY KEY (tenant_id, deployment_id, principal, day)
);

-- All background work. A Run's job has the Run's id, and is deleted when the Run ends.
CREATE TABLE jobs (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    due_at timestamptz NOT NULL,
    -- Not indexed, so that renewing a lease is a heap-only update.
    leased_until timestamptz,
    epoch bigint NOT NULL DEFAULT 0,
    -- Leases in a row that ran out with nothing committed.
    losses integer NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, id)
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
CREATE INDEX jobs_by_due_time ON jobs (due_at);
CREATE INDEX jobs_by_tenant ON jobs (tenant_id, due_at) WHERE due_at IS NOT NULL;

INSERT INTO jobs (tenant_id, id, kind, due_at) VALUES ('', 'sweep', 'sweep', now() + interval '1 minute');
