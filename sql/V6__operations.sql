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

-- While there is a backlog, claims go round the tenants, so that one's thousands hold up nobody else's one.
-- This gives the first tenant after `previous`, wrapping round, that has a job to claim.
CREATE FUNCTION next_tenant_with_work(previous text, kinds text[]) RETURNS text LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    tenant text COLLATE "C" := previous;
    wrapped boolean := false;
BEGIN
    LOOP
        tenant := (SELECT tenant_id FROM jobs WHERE tenant_id > tenant AND due_at IS NOT NULL ORDER BY tenant_id LIMIT 1);
        IF tenant IS NULL AND NOT wrapped THEN
            tenant := '';
            wrapped := true;
        END IF;
        EXIT WHEN tenant IS NULL OR wrapped AND tenant > previous;
        PERFORM FROM jobs
        WHERE tenant_id = tenant AND due_at <= now() AND (leased_until IS NULL OR leased_until < now()) AND kind = ANY (kinds)
        ORDER BY due_at LIMIT 1;
        IF FOUND THEN
            RETURN tenant;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE FUNCTION claim_jobs(kinds text[], most bigint, lease interval, after_tenant text) RETURNS SETOF jobs LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    tenant text;
    chosen tid[];
BEGIN
    IF after_tenant IS NULL THEN
        chosen := ARRAY(
            SELECT ctid FROM jobs
            WHERE due_at <= now() AND (leased_until IS NULL OR leased_until < now()) AND kind = ANY (kinds)
            ORDER BY due_at LIMIT most FOR UPDATE SKIP LOCKED);
    ELSE
        tenant := next_tenant_with_work(after_tenant, kinds);
        chosen := ARRAY(
            SELECT ctid FROM jobs
            WHERE tenant_id = tenant AND due_at <= now() AND (leased_until IS NULL OR leased_until < now()) AND kind = ANY (kinds)
            ORDER BY due_at LIMIT most FOR UPDATE SKIP LOCKED);
    END IF;
    RETURN QUERY UPDATE jobs
    SET epoch = epoch + 1, leased_until = clock_timestamp() + lease, losses = losses + (leased_until IS NOT NULL)::integer
    WHERE ctid = ANY (chosen) RETURNING *;
END $$;

CREATE TABLE audit_entries (
    tenant_id  text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    principal  text COLLATE "C" NOT NULL,
    capability text NOT NULL,
    record     text NOT NULL,
    -- Apart from the record, so that erasing a principal can clear it.
    result     text,
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE retentions (
    tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants,
    record    text NOT NULL
);

-- Deletes a conversation with its children and tasks, and gives no rows. If any has unfinished
-- Runs, it deletes nothing and gives those. The Sessions are locked first, as for any change.
CREATE FUNCTION erase_conversation(tenant text, conversation text) RETURNS SETOF text LANGUAGE plpgsql
SET enable_seqscan = off SET lock_timeout = '800ms' AS $$
DECLARE
    ids text[] COLLATE "C";
BEGIN
    PERFORM FROM sessions WHERE tenant_id = tenant AND id = conversation FOR UPDATE;
    PERFORM FROM sessions WHERE tenant_id = tenant AND conversation_id = conversation ORDER BY id FOR UPDATE;
    ids := conversation || ARRAY(SELECT id FROM sessions WHERE tenant_id = tenant AND conversation_id = conversation);
    RETURN QUERY SELECT id FROM runs
    WHERE tenant_id = tenant AND session_id = ANY (ids) AND status IN ('queued', 'running', 'waiting');
    IF FOUND THEN
        RETURN;
    END IF;
    PERFORM set_config('countersign.erasing', 'on', true);
    DELETE FROM jobs WHERE tenant_id = tenant AND id = ANY (ARRAY(
        SELECT 'fire:' || id FROM schedules WHERE tenant_id = tenant AND session_id = ANY (ids)));
    -- The job that closes a browser context has the Session's id.
    UPDATE jobs SET due_at = now() WHERE tenant_id = tenant AND id = ANY (ids);
    DELETE FROM events WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM transcript_entries WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM runs WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM action_calls WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM approvals WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM cards WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM tasks WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM schedules WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM artifacts WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM webhook_deliveries WHERE tenant_id = tenant AND session_id = ANY (ids);
    DELETE FROM sessions WHERE tenant_id = tenant AND id = ANY (ids);
END $$;

-- Deletes up to `batch` of a tenant's rows, and says whether any are left. Every table with a
-- `tenant_id` is covered, those that others refer to last.
CREATE FUNCTION erase_tenant(tenant text, batch integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    name regclass;
    deleted bigint;
BEGIN
    PERFORM set_config('countersign.erasing', 'on', true);
    FOR name IN
        SELECT c.oid FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'tenant_id'
        WHERE c.relkind = 'r' AND c.relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'tenants'::regclass)
        ORDER BY array_position('{outreach_threads,projects,skill_sources,deployments,teams,agents}', c.relname::text) NULLS FIRST,
                 c.relname <> 'jobs', c.relname <> 'sessions'
    LOOP
        EXECUTE format('DELETE FROM %1$s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE tenant_id = $1 LIMIT $2))', name)
        USING tenant, batch;
        GET DIAGNOSTICS deleted = ROW_COUNT;
        IF deleted > 0 THEN
            RETURN true;
        END IF;
    END LOOP;
    DELETE FROM tenants WHERE id = tenant;
    RETURN false;
END $$;
