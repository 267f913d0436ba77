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

-- Commits one change to one Session: its rows, its events and its job, in one round trip.
-- No lock is ever held while a client thinks, so a frozen process blocks nobody.
--
-- Lock order: idempotency key, deployment, principal, conversation, Session, the Session's rows, jobs.
--
-- A refusal raises, and so undoes everything:
--   CS001 the Session, its deployment or its job has moved: load again and redo the change
--   CS002 the worker no longer holds the job
--   CS003 the idempotency key is taken
--   CS004 the principal has started too many Runs this minute
--   CS005 a card has changed since it was read
--
-- Sending the same change again is safe, and is how a lost answer is read back.
CREATE FUNCTION commit_session(change jsonb) RETURNS timestamptz
LANGUAGE plpgsql SET lock_timeout = '800ms' SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    tenant constant text := change->>'tenant';
    s constant sessions := jsonb_populate_record(NULL::sessions, change->'session');
    expected_seq constant bigint := change->>'expected_seq';
    this_commit constant bigint := change->>'commit_id';
    job constant jsonb := change->'job';
    fence constant jsonb := change->'fence';
    guard constant jsonb := change->'principal_guard';
    once constant jsonb := change->'idempotency';
    key_taken boolean := false;
    written bigint;
BEGIN
    IF once IS NOT NULL THEN
        key_taken := NOT (claim_idempotency_key(
            tenant, once->>'principal', once->>'key', once->>'request_hash', once->>'result',
            (once->>'days')::integer)).fresh;
    END IF;
    -- Shared, so it waits only for an upgrade, which must see every call accepted before it.
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(tenant || '/' || s.deployment_id, 0));

    IF guard IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(hashtextextended(s.deployment_id || (guard->>'principal'), 0));
    END IF;

    IF change ? 'kin_calls_seen' THEN
        PERFORM pg_advisory_xact_lock(hashtextextended(coalesce(s.conversation_id, s.id), 0));
    END IF;

    IF expected_seq > 0 THEN
        UPDATE sessions
        SET last_seq = s.last_seq, open_runs = s.open_runs, transcript_from = s.transcript_from, record = s.record
        WHERE tenant_id = tenant AND id = s.id AND last_seq = expected_seq;
    ELSE
        INSERT INTO sessions (tenant_id, id, deployment_id, owner, conversation_id, gateway, metadata, last_seq, open_runs,
                              transcript_from, record)
        VALUES (tenant, s.id, s.deployment_id, s.owner, s.conversation_id, s.gateway, s.metadata, s.last_seq, s.open_runs,
                s.transcript_from, s.record)
        ON CONFLICT DO NOTHING;
    END IF;
    IF NOT FOUND THEN
        PERFORM FROM events
        WHERE tenant_id = tenant AND session_id = s.id AND seq = expected_seq + 1 AND commit_id = this_commit;
        IF FOUND THEN
            RETURN clock_timestamp();
        END IF;
        RAISE SQLSTATE 'CS001';
    END IF;
    IF key_taken THEN
        RAISE SQLSTATE 'CS003';
    END IF;

    -- Admission read this revision, so a changed binding or policy sends the change back.
    PERFORM FROM deployments d JOIN tenants t ON t.id = d.tenant_id
    WHERE d.tenant_id = tenant AND d.id = s.deployment_id AND d.revision_id = change->>'revision'
        AND t.disabled = (change->>'tenant_disabled')::boolean;
    IF NOT FOUND OR clock_timestamp() > (change->>'not_after')::timestamptz THEN
        RAISE SQLSTATE 'CS001';
    END IF;
    IF guard ? 'runs_per_minute' THEN
        IF (guard->>'runs_per_minute')::bigint <= (
            SELECT count(*) FROM runs
            WHERE tenant_id = tenant AND deployment_id = s.deployment_id AND requester = guard->>'principal'
                AND created_at > now() - interval '1 minute' AND parent_id IS NULL
        ) THEN
            RAISE SQLSTATE 'CS004';
        END IF;
    END IF;
    -- Two Sessions of one principal must not each spend the same allowance.
    IF guard ? 'calls_seen' THEN
        IF (guard->>'calls_seen')::bigint <> (
            SELECT count(*) FROM action_calls
            WHERE tenant_id = tenant AND deployment_id = s.deployment_id AND principal = guard->>'principal'
                AND created_at >= (guard->>'calls_since')::timestamptz AND session_id <> s.id
                AND status NOT IN ('denied', 'canceled') AND NOT in_simulation
        ) THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;

    -- Nor must two children of one conversation.
    IF change ? 'kin_calls_seen' THEN
        IF (change->>'kin_calls_seen')::bigint <> (
            SELECT count(*) FROM kin_calls(tenant, coalesce(s.conversation_id, s.id), s.id)
        ) THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;

    IF change ? 'events' THEN
        INSERT INTO events (tenant_id, session_id, seq, commit_id, type, record)
        SELECT tenant, s.id, e.seq, this_commit, e.type, e.record
        FROM jsonb_populate_recordset(NULL::events, change->'events') e;
    END IF;
    IF change ? 'entries' THEN
        INSERT INTO transcript_entries (tenant_id, session_id, position, record)
        SELECT tenant, s.id, e.position, e.record
        FROM jsonb_populate_recordset(NULL::transcript_entries, change->'entries') e;
    END IF;
    IF change ? 'runs' THEN
        INSERT INTO runs (tenant_id, id, session_id, deployment_id, requester, parent_id, status, metadata, created_at, record)
        SELECT tenant, r.id, s.id, s.deployment_id, r.requester, r.parent_id, r.status, r.metadata, r.created_at, r.record
        FROM jsonb_populate_recordset(NULL::runs, change->'runs') r
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record;
    END IF;
    IF change ? 'calls' THEN
        INSERT INTO action_calls (tenant_id, id, session_id, run_id, deployment_id, principal, binding, action,
            status, is_observation, in_simulation, created_at, record, output)
        SELECT tenant, c.id, s.id, c.run_id, s.deployment_id, c.principal, c.binding, c.action,
            c.status, c.is_observation, c.in_simulation, c.created_at, c.record, c.output
        FROM jsonb_populate_recordset(NULL::action_calls, change->'calls') c
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status,
            is_observation = excluded.is_observation, record = excluded.record, output = excluded.output;
    END IF;
    IF change ? 'approvals' THEN
        INSERT INTO approvals (tenant_id, id, session_id, run_id, deployment_id, status, record)
        SELECT tenant, a.id, s.id, a.run_id, s.deployment_id, a.status, a.record
        FROM jsonb_populate_recordset(NULL::approvals, change->'approvals') a
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record;
    END IF;
    IF change ? 'cards' THEN
        -- A card has a version of its own, since a task and its conversation can both answer it.
        INSERT INTO cards AS old (tenant_id, id, kind, session_id, run_id, deployment_id, status, version, record)
        SELECT tenant, c.id, c.kind, c.session_id, c.run_id, s.deployment_id, c.status, c.version, c.record
        FROM jsonb_populate_recordset(NULL::cards, change->'cards') c
        ON CONFLICT (tenant_id, id) DO UPDATE
        SET status = excluded.status, version = excluded.version, record = excluded.record
        WHERE old.version = excluded.version - 1;
        GET DIAGNOSTICS written = ROW_COUNT;
        IF written < jsonb_array_length(change->'cards') THEN
            RAISE SQLSTATE 'CS005';
        END IF;
    END IF;

    IF change ? 'tasks' THEN
        INSERT INTO tasks (tenant_id, id, session_id, deployment_id, record)
        SELECT tenant, t.id, s.id, s.deployment_id, t.record
        FROM jsonb_populate_recordset(NULL::tasks, change->'tasks') t;
    END IF;

    IF change ? 'schedules' THEN
        INSERT INTO schedules (tenant_id, id, session_id, deployment_id, status, record)
        SELECT tenant, t.id, s.id, s.deployment_id, t.status, t.record
        FROM jsonb_populate_recordset(NULL::schedules, change->'schedules') t
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, record = excluded.record;
    END IF;

    IF change ? 'spawned' THEN
        PERFORM commit_session(child) FROM jsonb_array_elements(change->'spawned') child;
    END IF;

    IF change ? 'errands' THEN
        INSERT INTO jobs AS j (tenant_id, id, kind, due_at)
        SELECT tenant, e.id, e.kind, coalesce(e.due_at, now())
        FROM jsonb_populate_recordset(NULL::jobs, change->'errands') e ORDER BY e.id
        ON CONFLICT (tenant_id, id) DO UPDATE SET due_at = least(j.due_at, excluded.due_at);
    END IF;

    IF change ? 'notices' THEN
        PERFORM queue_deliveries(tenant, change->'notices');
    ELSIF change ? 'notices_withheld' THEN
        PERFORM FROM webhooks WHERE tenant_id = tenant AND NOT disabled;
        IF FOUND THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;

    IF change ? 'usage' THEN
        INSERT INTO usage_entries (tenant_id, deployment_id, principal, tokens)
        SELECT tenant, s.deployment_id, u.principal, u.tokens
        FROM jsonb_populate_recordset(NULL::usage_entries, change->'usage') u;
    END IF;

    IF fence IS NOT NULL THEN
        -- With a `due_at` the lease is given back. Without one it is renewed.
        UPDATE jobs
        SET leased_until = CASE WHEN NOT fence ? 'due_at' THEN clock_timestamp() + (change->>'lease')::interval END,
            due_at = coalesce((fence->>'due_at')::timestamptz, due_at),
            losses = CASE WHEN change ? 'events' THEN 0 ELSE losses END
        WHERE tenant_id = tenant AND id = fence->>'id' AND epoch = (fence->>'epoch')::bigint
            AND leased_until IS NOT NULL;
        IF NOT FOUND THEN
            RAISE SQLSTATE 'CS002';
        END IF;
    END IF;
    IF change ? 'ended' THEN
        DELETE FROM jobs
        WHERE tenant_id = tenant AND id = ANY (ARRAY(SELECT jsonb_array_elements_text(change->'ended')));
    END IF;
    IF job ? 'epoch' THEN
        -- The caller takes the lease, unless someone has claimed the job since it looked.
        INSERT INTO jobs AS j (tenant_id, id, kind, due_at, leased_until, epoch)
        VALUES (tenant, job->>'id', 'run', now(), clock_timestamp() + (change->>'lease')::interval, (job->>'epoch')::bigint)
        ON CONFLICT (tenant_id, id) DO UPDATE
            SET due_at = excluded.due_at, leased_until = excluded.leased_until, epoch = excluded.epoch
            WHERE j.leased_until IS NULL AND j.epoch = excluded.epoch - 1;
        IF NOT FOUND THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    ELSIF job IS NOT NULL THEN
        -- A wake leaves a live lease alone: its holder's next commit will find the Session moved.
        INSERT INTO jobs AS j (tenant_id, id, kind, due_at)
        VALUES (tenant, job->>'id', 'run', coalesce((job->>'due_at')::timestamptz, now()))
        ON CONFLICT (tenant_id, id) DO UPDATE SET due_at = least(j.due_at, excluded.due_at);
    END IF;
    RETURN clock_timestamp();
END $$;
