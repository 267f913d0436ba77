CREATE TABLE webhooks (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id text COLLATE "C" NOT NULL,
    events text[] NOT NULL,
    -- Empty for all.
    deployments text[] NOT NULL,
    disabled boolean NOT NULL,
    record text NOT NULL,
    -- The signing secret and the URL, which for Slack is a secret too.
    ciphertext bytea NOT NULL,
    PRIMARY KEY (tenant_id, id)
);

-- With no foreign key, so that a Session's commit never waits for a change to a webhook.
CREATE TABLE webhook_deliveries (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    webhook_id text COLLATE "C" NOT NULL,
    session_id text COLLATE "C",
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    notice text NOT NULL,
    attempts text NOT NULL DEFAULT '[]',
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX webhook_deliveries_by_webhook ON webhook_deliveries (tenant_id, webhook_id, id);
CREATE INDEX webhook_deliveries_by_session ON webhook_deliveries (tenant_id, session_id);
CREATE INDEX webhook_deliveries_by_age ON webhook_deliveries (created_at);

-- Queues each notice for each webhook that wants it, in the transaction of the change that it tells of.
-- A delivery's id starts as the notice's does, so that ids sort by time.
CREATE FUNCTION queue_deliveries(tenant text, notices jsonb) RETURNS SETOF text LANGUAGE sql AS $$
    WITH queued AS (
        INSERT INTO webhook_deliveries (tenant_id, id, webhook_id, session_id, notice)
        SELECT tenant, left(n.id, -8) || right(w.id, 8), w.id, n.session, n.notice
        FROM jsonb_to_recordset(notices) n (id text, type text, webhook text, session text, deployment text, notice text)
        JOIN webhooks w ON w.tenant_id = tenant AND NOT w.disabled AND coalesce(
            w.id = n.webhook,
            n.type = ANY (w.events) AND (w.deployments = '{}' OR n.deployment = ANY (w.deployments)))
        RETURNING id)
    INSERT INTO jobs (tenant_id, id, kind, due_at) SELECT tenant, id, 'webhook', now() FROM queued RETURNING id
$$;
