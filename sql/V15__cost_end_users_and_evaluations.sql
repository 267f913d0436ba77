-- A cost is in billionths of a US dollar, and is null where the model has no prices.
-- `counts` has the input, cached input, cache-write input, output and reasoning tokens.
ALTER TABLE usage_entries ADD COLUMN model text COLLATE "C", ADD COLUMN counts bigint[], ADD COLUMN cost numeric,
    ADD COLUMN priced_tokens bigint GENERATED ALWAYS AS (CASE WHEN cost IS NULL THEN 0 ELSE tokens END) STORED;
-- A row with a deployment and no principal is the deployment's total for the day.
ALTER TABLE usage_days ADD COLUMN cost numeric, ADD COLUMN priced_tokens bigint NOT NULL DEFAULT 0;
ALTER TABLE budgets ADD COLUMN monthly_cost bigint;

-- For reports. Budgets read `usage_days`, which has few rows for each.
CREATE TABLE usage_by_model (
    tenant_id text COLLATE "C" NOT NULL,
    day date NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    model text COLLATE "C" NOT NULL,
    principal text COLLATE "C" NOT NULL,
    tokens bigint NOT NULL,
    priced_tokens bigint NOT NULL,
    counts bigint[],
    cost numeric,
    PRIMARY KEY (tenant_id, day, deployment_id, model, principal)
);
INSERT INTO usage_by_model SELECT tenant_id, day, deployment_id, '', principal, tokens, 0 FROM usage_days WHERE principal <> '';

CREATE VIEW usage_so_far AS
SELECT tenant_id, day, deployment_id AS deployment, model, principal, tokens, priced_tokens, counts, cost FROM usage_by_model
UNION ALL SELECT tenant_id, day, deployment_id, coalesce(model, ''), principal, tokens, priced_tokens, counts, cost FROM usage_entries;

CREATE FUNCTION add_counts(one bigint[], other bigint[]) RETURNS bigint[] LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY(SELECT coalesce(a, 0) + coalesce(b, 0) FROM unnest(one, other) pairs (a, b))
$$;

-- Moves up to `batch` entries into the daily totals, and says how many.
CREATE FUNCTION roll_up_usage(batch bigint) RETURNS bigint LANGUAGE sql AS $$
    WITH moved AS (
        DELETE FROM usage_entries WHERE ctid = ANY (ARRAY(SELECT ctid FROM usage_entries LIMIT batch FOR UPDATE SKIP LOCKED))
        RETURNING *
    ), days AS (
        INSERT INTO usage_days AS u (tenant_id, deployment_id, principal, day, tokens, priced_tokens, cost)
        SELECT tenant_id, coalesce(deployment_id, ''), coalesce(principal, ''), day, sum(tokens), sum(priced_tokens), sum(cost) FROM moved
        GROUP BY tenant_id, day, ROLLUP (deployment_id, principal)
        -- The total of work outside any deployment would have the key of the tenant's.
        HAVING deployment_id IS DISTINCT FROM '' OR principal IS NOT NULL
        ON CONFLICT (tenant_id, deployment_id, principal, day) DO UPDATE SET tokens = u.tokens + excluded.tokens,
            priced_tokens = u.priced_tokens + excluded.priced_tokens, cost = coalesce(u.cost + excluded.cost, u.cost, excluded.cost)
    ), models AS (
        INSERT INTO usage_by_model AS u
        SELECT tenant_id, day, deployment_id, coalesce(model, ''), principal, sum(tokens), sum(priced_tokens),
            ARRAY[sum(counts[1]), sum(counts[2]), sum(counts[3]), sum(counts[4]), sum(counts[5])], sum(cost)
        FROM moved GROUP BY 1, 2, 3, 4, 5
        ON CONFLICT (tenant_id, day, deployment_id, model, principal) DO UPDATE SET tokens = u.tokens + excluded.tokens,
            priced_tokens = u.priced_tokens + excluded.priced_tokens, counts = add_counts(u.counts, excluded.counts),
            cost = coalesce(u.cost + excluded.cost, u.cost, excluded.cost))
    SELECT count(*) FROM moved
$$;

-- Set for an end user's key: the key that made it, and when it may be deleted.
ALTER TABLE keys ADD COLUMN made_by text COLLATE "C", ADD COLUMN lapses_at timestamptz;
CREATE INDEX keys_by_maker ON keys (tenant_id, made_by) WHERE made_by IS NOT NULL;
CREATE INDEX keys_by_lapse ON keys (lapses_at) WHERE lapses_at IS NOT NULL;
-- An end user's key goes with a sign-in that made it.
ALTER TABLE keys ADD FOREIGN KEY (tenant_id, made_by) REFERENCES keys (tenant_id, id) ON DELETE CASCADE;

CREATE UNIQUE INDEX one_session_for_a_thread ON sessions (tenant_id, deployment_id, owner, outside_key)
WHERE outside_key IS NOT NULL AND NOT gateway;

CREATE TABLE cases (
    tenant_id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    -- Where it came from, if from anywhere.
    session_id text COLLATE "C",
    principal text COLLATE "C",
    skill text COLLATE "C",
    record text NOT NULL,
    PRIMARY KEY (tenant_id, deployment_id, name)
);

CREATE TABLE evaluations (
    tenant_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    ended_at timestamptz,
    -- The principals and Sessions of its cases, whose erasure takes it along.
    sources text[] NOT NULL,
    -- Without its replays, for lists.
    outline text NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX evaluations_by_end ON evaluations (ended_at);

-- The sweep makes the cases of what an earlier release adopted.
ALTER TABLE skill_proposals ADD COLUMN has_cases boolean NOT NULL DEFAULT false;
CREATE INDEX skill_proposals_lacking_cases ON skill_proposals (id) WHERE adoption IS NOT NULL AND NOT has_cases;

CREATE OR REPLACE FUNCTION load_deployment(tenant text, id_or_name text)
RETURNS TABLE (revision_id text, profile text, tenant_disabled boolean, has_budget boolean, has_webhooks boolean, read_at timestamptz)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT d.revision_id,
        (SELECT p.record FROM profiles p WHERE p.tenant_id = tenant AND p.key = d.profile_key),
        (SELECT t.disabled FROM tenants t WHERE t.id = tenant),
        EXISTS (SELECT FROM budgets b WHERE b.tenant_id = tenant AND coalesce(b.monthly_tokens, b.monthly_cost) IS NOT NULL),
        EXISTS (SELECT FROM webhooks w WHERE w.tenant_id = tenant AND NOT w.disabled),
        statement_timestamp()
    FROM deployments d WHERE d.tenant_id = tenant AND d.id = coalesce(
        (SELECT id FROM deployments WHERE tenant_id = tenant AND name = id_or_name), id_or_name);
END $$;

CREATE OR REPLACE FUNCTION write_session_rows(change jsonb, texts text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF change ? 'events' THEN
        INSERT INTO events
        SELECT tenant_id, session_id, seq, commit_id, types, texts[record : record + cardinality(types) - 1]
        FROM jsonb_to_recordset(change->'events')
            AS e (tenant_id text, session_id text, seq bigint, commit_id bigint, types text[], record integer);
    END IF;
    IF change ? 'entries' THEN
        INSERT INTO transcript_entries
        SELECT tenant_id, session_id, position, texts[record::integer]
        FROM jsonb_populate_recordset(NULL::transcript_entries, change->'entries');
    END IF;
    IF change ? 'runs' THEN
        INSERT INTO runs
        SELECT tenant_id, id, session_id, deployment_id, requester, parent_id, status, metadata, created_at, texts[record::integer],
            words, is_trial, bad_end(status)
        FROM jsonb_populate_recordset(NULL::runs, change->'runs')
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record, bad_end = excluded.bad_end;
    END IF;
    IF change ? 'calls' THEN
        INSERT INTO action_calls
        SELECT tenant_id, id, session_id, run_id, deployment_id, principal, binding, action, status, is_observation,
            in_simulation, created_at, texts[record::integer], texts[record::integer + 1], observed
        FROM jsonb_populate_recordset(NULL::action_calls, change->'calls')
        ON CONFLICT (tenant_id, id) DO UPDATE
            SET status = excluded.status, is_observation = excluded.is_observation, observed = excluded.observed,
                record = excluded.record, output = excluded.output;
    END IF;
    IF change ? 'approvals' THEN
        INSERT INTO approvals
        SELECT tenant_id, id, session_id, run_id, deployment_id, status, texts[record::integer], words, approvers, barred, seconds_to_decide
        FROM jsonb_populate_recordset(NULL::approvals, change->'approvals')
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record, words = excluded.words,
            approvers = excluded.approvers, barred = excluded.barred, seconds_to_decide = excluded.seconds_to_decide;
    END IF;
    IF change ? 'usage' THEN
        INSERT INTO usage_entries (tenant_id, deployment_id, principal, tokens, model, counts, cost)
        SELECT tenant_id, deployment_id, principal, tokens, model, counts, cost
        FROM jsonb_populate_recordset(NULL::usage_entries, change->'usage');
    END IF;
    IF change ? 'attached' THEN
        UPDATE artifacts SET session_id = a.session_id, run_id = a.run_id, deployment_id = a.deployment_id
        FROM jsonb_populate_recordset(NULL::artifacts, change->'attached') a
        WHERE artifacts.tenant_id = a.tenant_id AND artifacts.id = a.id;
    END IF;
    IF change ? 'unsettled' THEN
        INSERT INTO unsettled_calls SELECT * FROM jsonb_populate_recordset(NULL::unsettled_calls, change->'unsettled')
        ON CONFLICT DO NOTHING;
    END IF;
    IF change ? 'settled' THEN
        DELETE FROM unsettled_calls u USING jsonb_populate_recordset(NULL::unsettled_calls, change->'settled') s
        WHERE u.tenant_id = s.tenant_id AND u.id = s.id;
    END IF;
    IF change ? 'kept_keys' THEN
        UPDATE idempotency_keys k SET created_at = kept.created_at
        FROM jsonb_populate_recordset(NULL::idempotency_keys, change->'kept_keys') kept
        WHERE (k.tenant_id, k.principal, k.key) = (kept.tenant_id, kept.principal, kept.key);
    END IF;
    IF change ? 'audit' THEN
        INSERT INTO audit_entries (tenant_id, id, principal, capability, record)
        SELECT tenant_id, id, principal, capability, texts[record::integer]
        FROM jsonb_populate_recordset(NULL::audit_entries, change->'audit');
    END IF;
END $$;
