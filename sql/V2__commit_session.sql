-- Takes an idempotency key, or says what an earlier request did with it.
-- A request that is still using the key makes this wait for its transaction.
CREATE FUNCTION claim_idempotency_key(
    tenant text, claimant text, claimed text, hash text, answer text, days integer,
    OUT fresh boolean, OUT earlier_hash text, OUT earlier_result text
) LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO idempotency_keys AS k (tenant_id, principal, key, request_hash, result)
    VALUES (tenant, claimant, claimed, hash, answer)
    ON CONFLICT (tenant_id, principal, key) DO UPDATE
        SET request_hash = hash, result = answer, created_at = now()
        WHERE k.created_at < now() - make_interval(days => days);
    fresh := FOUND;
    IF NOT fresh THEN
        SELECT request_hash, result INTO earlier_hash, earlier_result
        FROM idempotency_keys WHERE tenant_id = tenant AND principal = claimant AND key = claimed;
    END IF;
END $$;

-- The calls that a conversation's other Sessions have made or are holding.
CREATE FUNCTION kin_calls(tenant text, conversation text, own text) RETURNS SETOF action_calls
LANGUAGE sql STABLE AS $$
    SELECT * FROM action_calls
    WHERE tenant_id = tenant AND session_id <> own AND status NOT IN ('denied', 'canceled')
        AND session_id = ANY (
            conversation || ARRAY(SELECT id FROM sessions WHERE tenant_id = tenant AND conversation_id = conversation))
$$;

-- The next four functions are the steps that every change takes. A change is lists of rows, so the
-- changes of many Sessions can be joined into one. A row's `record` is a position in `texts`.

-- Says whether each Session was where its change expected it.
CREATE FUNCTION advance_sessions(change jsonb, texts text[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    s record;
    written bigint;
BEGIN
    -- One at a time, which fixes the order of the locks and leaves the planner no join to get wrong.
    FOR s IN SELECT * FROM jsonb_to_recordset(change->'sessions') AS s (
        tenant_id text, id text, expected_seq bigint, last_seq bigint, open_runs text[], transcript_from bigint, record integer
    ) ORDER BY id COLLATE "C" LOOP
        UPDATE sessions
        SET last_seq = s.last_seq, open_runs = s.open_runs, transcript_from = s.transcript_from,
            updated_at = now(), record = texts[s.record]
        WHERE tenant_id = s.tenant_id AND id = s.id AND last_seq = s.expected_seq;
        IF NOT FOUND THEN
            RETURN false;
        END IF;
    END LOOP;
    IF change ? 'opened' THEN
        INSERT INTO sessions
        SELECT tenant_id, id, deployment_id, owner, conversation_id, gateway, metadata, last_seq, open_runs,
            transcript_from, updated_at, texts[record::integer]
        FROM jsonb_populate_recordset(NULL::sessions, change->'opened')
        ON CONFLICT DO NOTHING;
        GET DIAGNOSTICS written = ROW_COUNT;
        RETURN written = jsonb_array_length(change->'opened');
    END IF;
    RETURN true;
END $$;

-- Admission read these, so a changed binding, policy or tenant sends the change back. So does a
-- first webhook, for a change that left its notices out.
CREATE FUNCTION check_premises(change jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM jsonb_to_recordset(change->'premises') AS p (
        tenant_id text, deployment_id text, revision text, tenant_disabled boolean, not_after timestamptz, no_webhooks boolean)
    WHERE p.revision IS DISTINCT FROM (SELECT revision_id FROM deployments WHERE tenant_id = p.tenant_id AND id = p.deployment_id)
       OR p.tenant_disabled <> (SELECT disabled FROM tenants WHERE id = p.tenant_id)
       OR p.not_after < clock_timestamp()
       OR p.no_webhooks AND (SELECT true FROM webhooks WHERE tenant_id = p.tenant_id AND NOT disabled LIMIT 1);
    IF FOUND THEN
        RAISE SQLSTATE 'CS001';
    END IF;
END $$;

CREATE FUNCTION write_session_rows(change jsonb, texts text[]) RETURNS void LANGUAGE plpgsql AS $$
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
        SELECT tenant_id, id, session_id, deployment_id, requester, parent_id, status, metadata, created_at, texts[record::integer]
        FROM jsonb_populate_recordset(NULL::runs, change->'runs')
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record;
    END IF;
    IF change ? 'calls' THEN
        INSERT INTO action_calls
        SELECT tenant_id, id, session_id, run_id, deployment_id, principal, binding, action, status, is_observation,
            in_simulation, created_at, texts[record::integer], texts[record::integer + 1]
        FROM jsonb_populate_recordset(NULL::action_calls, change->'calls')
        ON CONFLICT (tenant_id, id) DO UPDATE
            SET status = excluded.status, is_observation = excluded.is_observation,
                record = excluded.record, output = excluded.output;
    END IF;
    IF change ? 'approvals' THEN
        INSERT INTO approvals
        SELECT tenant_id, id, session_id, run_id, deployment_id, status, texts[record::integer]
        FROM jsonb_populate_recordset(NULL::approvals, change->'approvals')
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record;
    END IF;
    IF change ? 'usage' THEN
        INSERT INTO usage_entries (tenant_id, deployment_id, principal, tokens)
        SELECT tenant_id, deployment_id, principal, tokens FROM jsonb_populate_recordset(NULL::usage_entries, change->'usage');
    END IF;
END $$;

CREATE FUNCTION settle_jobs(change jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    lease constant interval := change->>'lease';
    j record;
    written bigint;
BEGIN
    FOR j IN SELECT * FROM jsonb_to_recordset(change->'held') AS j (
        tenant_id text, id text, epoch bigint, due_at timestamptz, ends boolean, progressed boolean
    ) LOOP
        IF j.ends THEN
            DELETE FROM jobs
            WHERE tenant_id = j.tenant_id AND id = j.id AND (j.epoch IS NULL OR epoch = j.epoch AND leased_until IS NOT NULL);
        ELSE
            -- With a `due_at` the lease is given back. Without one it is renewed.
            UPDATE jobs
            SET leased_until = CASE WHEN j.due_at IS NULL THEN clock_timestamp() + lease END,
                due_at = coalesce(j.due_at, due_at),
                losses = CASE WHEN j.progressed THEN 0 ELSE losses END
            WHERE tenant_id = j.tenant_id AND id = j.id AND epoch = j.epoch AND leased_until IS NOT NULL;
        END IF;
        IF NOT FOUND AND j.epoch IS NOT NULL THEN
            RAISE SQLSTATE 'CS002';
        END IF;
    END LOOP;
    IF change ? 'taken' THEN
        -- The caller takes the lease, unless someone has claimed the job since it looked.
        INSERT INTO jobs AS old (tenant_id, id, kind, due_at, leased_until, epoch)
        SELECT tenant_id, id, 'run', now(), clock_timestamp() + lease, epoch
        FROM jsonb_populate_recordset(NULL::jobs, change->'taken')
        ON CONFLICT (tenant_id, id) DO UPDATE
            SET due_at = excluded.due_at, leased_until = excluded.leased_until, epoch = excluded.epoch
            WHERE old.leased_until IS NULL AND old.epoch = excluded.epoch - 1;
        GET DIAGNOSTICS written = ROW_COUNT;
        IF written < jsonb_array_length(change->'taken') THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;
    IF change ? 'woken' THEN
        -- A wake leaves a live lease alone: its holder's next commit will find the Session moved.
        INSERT INTO jobs AS old (tenant_id, id, kind, due_at)
        SELECT tenant_id, id, 'run', coalesce(due_at, now()) FROM jsonb_populate_recordset(NULL::jobs, change->'woken')
        ON CONFLICT (tenant_id, id) DO UPDATE SET due_at = least(old.due_at, excluded.due_at);
    END IF;
END $$;

-- Commits the changes of several Sessions, none of which has a `solo` part, or else none of them.
-- On any refusal the caller sends each by itself, so the batch waits for no lock for long.
CREATE FUNCTION commit_together(change jsonb, texts text[]) RETURNS timestamptz LANGUAGE plpgsql
SET lock_timeout = '50ms' SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(tenant_id || '/' || deployment_id, 0))
    FROM jsonb_to_recordset(change->'premises') AS p (tenant_id text, deployment_id text);
    IF NOT advance_sessions(change, texts) THEN
        RAISE SQLSTATE 'CS001';
    END IF;
    PERFORM check_premises(change), write_session_rows(change, texts), settle_jobs(change);
    RETURN clock_timestamp();
END $$;

-- Commits one change to one Session: its rows, its events and its job, in one round trip.
-- No lock is ever held while a client thinks, so a frozen process blocks nobody.
--
-- Lock order: idempotency key, deployment, principal, conversation, Session, the Session's rows, jobs.
--
-- A refusal raises, and so undoes everything:
--   CS001  the Session, its deployment or its job has moved: load again and redo the change
--   CS002  the worker no longer holds the job
--   CS003  the idempotency key is taken
--   CS004  the principal has started too many Runs this minute
--   CS005  a card has changed since it was read
--
-- Sending the same change again is safe, and is how a lost answer is read back.
CREATE FUNCTION commit_session(change jsonb, texts text[]) RETURNS timestamptz LANGUAGE plpgsql
SET lock_timeout = '800ms' SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    tenant constant text := change #>> '{premises,0,tenant_id}';
    deployment constant text := change #>> '{premises,0,deployment_id}';
    session constant text := coalesce(change #>> '{sessions,0,id}', change #>> '{opened,0,id}');
    solo constant jsonb := change->'solo';
    guard constant jsonb := solo->'principal_guard';
    kin constant jsonb := solo->'kin_guard';
    once constant jsonb := solo->'idempotency';
    key_taken boolean := false;
    written bigint;
BEGIN
    IF once IS NOT NULL THEN
        key_taken := NOT (claim_idempotency_key(
            tenant, once->>'principal', once->>'key', once->>'request_hash', once->>'result', (once->>'days')::integer)).fresh;
    END IF;
    -- Shared, so it waits only for an upgrade, which must see every call accepted before it.
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(tenant || '/' || deployment, 0));
    IF guard IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(hashtextextended(deployment || (guard->>'principal'), 0));
    END IF;
    IF kin IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(hashtextextended(kin->>'conversation', 0));
    END IF;

    IF NOT advance_sessions(change, texts) THEN
        PERFORM FROM events
        WHERE tenant_id = tenant AND session_id = session AND seq = (change #>> '{events,0,seq}')::bigint
          AND commit_id = (change #>> '{events,0,commit_id}')::bigint;
        IF FOUND THEN
            RETURN clock_timestamp();
        END IF;
        RAISE SQLSTATE 'CS001';
    END IF;
    IF key_taken THEN
        RAISE SQLSTATE 'CS003';
    END IF;
    PERFORM check_premises(change);

    IF guard ? 'runs_per_minute' THEN
        IF (guard->>'runs_per_minute')::bigint <= (
            SELECT count(*) FROM runs
            WHERE tenant_id = tenant AND deployment_id = deployment AND requester = guard->>'principal'
              AND created_at > now() - interval '1 minute' AND parent_id IS NULL
        ) THEN
            RAISE SQLSTATE 'CS004';
        END IF;
    END IF;
    -- Two Sessions of one principal must not each spend the same allowance.
    IF guard ? 'calls_seen' THEN
        IF (guard->>'calls_seen')::bigint <> (
            SELECT count(*) FROM action_calls
            WHERE tenant_id = tenant AND deployment_id = deployment AND principal = guard->>'principal'
              AND created_at >= (guard->>'calls_since')::timestamptz AND session_id <> session
              AND status NOT IN ('denied', 'canceled') AND NOT in_simulation
        ) THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;
    -- Nor must two children of one conversation.
    IF kin IS NOT NULL THEN
        IF (kin->>'calls_seen')::bigint <> (SELECT count(*) FROM kin_calls(tenant, kin->>'conversation', session)) THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;

    PERFORM write_session_rows(change, texts);
    IF solo ? 'cards' THEN
        -- A card has a version of its own, since a task and its conversation can both answer it.
        INSERT INTO cards AS old (tenant_id, id, kind, session_id, run_id, deployment_id, status, version, record)
        SELECT tenant, c.id, c.kind, c.session_id, c.run_id, deployment, c.status, c.version, c.record
        FROM jsonb_populate_recordset(NULL::cards, solo->'cards') c
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, version = excluded.version, record = excluded.record
            WHERE old.version = excluded.version - 1;
        GET DIAGNOSTICS written = ROW_COUNT;
        IF written < jsonb_array_length(solo->'cards') THEN
            RAISE SQLSTATE 'CS005';
        END IF;
    END IF;
    IF solo ? 'tasks' THEN
        INSERT INTO tasks (tenant_id, id, session_id, deployment_id, record)
        SELECT tenant, t.id, session, deployment, t.record FROM jsonb_populate_recordset(NULL::tasks, solo->'tasks') t;
    END IF;
    IF solo ? 'schedules' THEN
        INSERT INTO schedules (tenant_id, id, session_id, deployment_id, status, record)
        SELECT tenant, t.id, session, deployment, t.status, t.record
        FROM jsonb_populate_recordset(NULL::schedules, solo->'schedules') t
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record;
    END IF;
    IF change->'spawned' <> '[]' THEN
        PERFORM commit_session(child, texts) FROM jsonb_array_elements(change->'spawned') child;
    END IF;
    IF solo ? 'notices' THEN
        PERFORM queue_deliveries(tenant, solo->'notices');
    END IF;
    IF solo ? 'errands' THEN
        INSERT INTO jobs AS old (tenant_id, id, kind, due_at)
        SELECT tenant, e.id, e.kind, coalesce(e.due_at, now())
        FROM jsonb_populate_recordset(NULL::jobs, solo->'errands') e ORDER BY e.id
        ON CONFLICT (tenant_id, id) DO UPDATE SET due_at = least(old.due_at, excluded.due_at);
    END IF;
    PERFORM settle_jobs(change);
    RETURN clock_timestamp();
END $$;
