CREATE INDEX action_calls_by_action ON action_calls (tenant_id, session_id, action, created_at, id) WHERE action IS NOT NULL;
CREATE INDEX action_calls_observing ON action_calls (tenant_id, session_id, binding, created_at, id) WHERE is_observation;

-- A plan that was made for an empty table could use these for their `tenant_id` alone, and then read all of a tenant's rows.
DROP INDEX approvals_by_run, webhook_deliveries_by_webhook, webhook_deliveries_by_session;
CREATE INDEX approvals_by_run ON approvals (tenant_id, session_id, run_id) WHERE session_id IS NOT NULL;
CREATE INDEX webhook_deliveries_by_webhook ON webhook_deliveries (tenant_id, webhook_id, id) WHERE webhook_id IS NOT NULL;
CREATE INDEX webhook_deliveries_by_session ON webhook_deliveries (tenant_id, session_id) WHERE session_id IS NOT NULL;

-- The usual approval is just over the size at which Postgres would compress it, at each write.
ALTER TABLE approvals SET (toast_tuple_target = 4080);

-- As before, but in a shape for which no plan reads all of a tenant's entries.
CREATE OR REPLACE FUNCTION counter_total(tenant text, wanted text, except_calls text[]) RETURNS numeric LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN coalesce((SELECT total FROM counter_totals WHERE tenant_id = tenant AND key = wanted), 0)
        - (SELECT coalesce(sum(amount), 0) FROM (
            SELECT amount FROM counter_entries WHERE tenant_id = tenant AND key = wanted AND expires_at <= now() ORDER BY expires_at) old)
        - (SELECT coalesce(sum((
            SELECT amount FROM counter_entries
            WHERE tenant_id = tenant AND call_id = own AND key = wanted AND coalesce(expires_at > now(), true))), 0)
           FROM unnest(except_calls) own);
END $$;

-- Checks what rulings took the totals to be, and then replaces the entries of the `calls` that have changed.
-- It also deletes some of what has expired under each of the `keys`, which keeps pace with what is added.
CREATE OR REPLACE FUNCTION move_counters(tenant text, change jsonb) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    keys constant text[] COLLATE "C" := ARRAY(SELECT jsonb_array_elements_text(change->'keys'));
    calls constant text[] COLLATE "C" := ARRAY(SELECT jsonb_array_elements_text(change->'calls'));
    in_hand constant text[] := ARRAY(SELECT jsonb_array_elements_text(change->'in_hand'));
    most_expired constant bigint := (change->>'most_expired')::bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(lock) FROM (SELECT DISTINCT hashtextextended(key, 0) FROM unnest(keys) key ORDER BY 1) locks (lock);
    PERFORM FROM jsonb_to_recordset(change->'premises') AS p (key text, taken numeric, edges numeric[]),
        counter_total(tenant, p.key, in_hand) AS total
    WHERE total <> p.taken
      AND (p.edges IS NULL OR EXISTS (SELECT FROM unnest(p.edges) edge WHERE sign(total - edge) <> sign(p.taken - edge)));
    IF FOUND THEN
        RAISE SQLSTATE 'CS008';
    END IF;

    WITH gone AS (
        DELETE FROM counter_entries WHERE ctid = ANY (ARRAY(
            SELECT unnest(ARRAY(SELECT ctid FROM counter_entries WHERE tenant_id = tenant AND call_id = own)) FROM unnest(calls) own
            UNION ALL
            SELECT old.ctid FROM unnest(keys) wanted, LATERAL (
                SELECT ctid FROM counter_entries WHERE tenant_id = tenant AND key = wanted AND expires_at <= now()
                ORDER BY expires_at LIMIT most_expired) old))
        RETURNING key, amount)
    INSERT INTO counter_totals AS t SELECT tenant, key, -sum(amount) FROM gone GROUP BY key
    ON CONFLICT (tenant_id, key) DO UPDATE SET total = t.total + excluded.total;

    WITH added AS (
        INSERT INTO counter_entries SELECT tenant, call_id, key, amount, expires_at
        FROM jsonb_populate_recordset(NULL::counter_entries, change->'entries')
        RETURNING key, amount)
    INSERT INTO counter_totals AS t SELECT tenant, key, sum(amount) FROM added GROUP BY key
    ON CONFLICT (tenant_id, key) DO UPDATE SET total = t.total + excluded.total;

    DELETE FROM counter_totals WHERE tenant_id = tenant AND key = ANY (keys) AND total = 0;
END $$;

-- The credentials that the step after a commit will use: for each, its record and its ciphertext, or two nulls.
CREATE FUNCTION load_credentials(tenants text[], names text[]) RETURNS bytea[] LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ARRAY(
        SELECT unnest(coalesce((SELECT ARRAY[convert_to(record, 'UTF8'), ciphertext] FROM credentials
                                WHERE tenant_id = wanted.tenant AND owner = '' AND name = wanted.name), '{NULL,NULL}'))
        FROM unnest(tenants, names) AS wanted (tenant, name));
END $$;

-- The `most` latest successes of each of these actions in a Session, and the latest observation of each of these bindings.
CREATE FUNCTION load_evidence(
    tenant text, session text, except_runs text[], actions text[], bindings text[], days bigint, most bigint
) RETURNS TABLE (call_record text, call_output text) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    since constant timestamptz := coalesce(now() - make_interval(days => days::integer), '-infinity');
BEGIN
    RETURN QUERY SELECT DISTINCT ON (created_at, id) record, output FROM (
        SELECT c.* FROM unnest(actions) wanted, LATERAL (
            SELECT created_at, id, record, output FROM action_calls
            WHERE tenant_id = tenant AND session_id = session AND action = wanted AND created_at >= since
                AND status IN ('succeeded', 'compensating') AND run_id <> ALL (except_runs)
            ORDER BY created_at DESC, id DESC LIMIT most) c
        UNION ALL
        SELECT c.* FROM unnest(bindings) wanted, LATERAL (
            SELECT created_at, id, record, output FROM action_calls
            WHERE tenant_id = tenant AND session_id = session AND binding = wanted AND created_at >= since AND is_observation
                AND status IN ('succeeded', 'compensating') AND run_id <> ALL (except_runs)
            ORDER BY created_at DESC, id DESC LIMIT 1) c
    ) found ORDER BY created_at, id;
END $$;

-- The live state of Sessions, each found by its own id or by that of one of its Runs or approvals.
-- Where a tenant is null, it is that of the key with the hash, which is read too.
-- One that is found by a Run or an approval has only the `last_entries` of its transcript, which comes newest first.
-- `place` says which of the arguments a row answers.
CREATE FUNCTION load_sessions(tenants text[], key_hashes text[], nouns text[], ids text[], last_entries bigint)
RETURNS TABLE (
    session_record text, run_records text[], call_records text[], call_outputs text[], approval_records text[],
    entry_records text[], job_id text, job_epoch bigint, job_leased boolean,
    revision_id text, profile text, tenant_disabled boolean, has_budget boolean, has_webhooks boolean, read_at timestamptz,
    place integer, tenant text, key_record text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    wanted text;
    run text;
    s sessions;
    open_run text;
    last_deployment text;
BEGIN
    FOR n IN 1 .. cardinality(ids) LOOP
        place := n;
        tenant := tenants[n];
        key_record := NULL;
        IF tenant IS NULL THEN
            SELECT tenant_id, record INTO tenant, key_record FROM keys WHERE token_hash = key_hashes[n];
        END IF;
        wanted := ids[n];
        run := NULL;
        IF nouns[n] = 'run' THEN
            SELECT session_id, id INTO wanted, run FROM runs WHERE tenant_id = tenant AND id = wanted;
        ELSIF nouns[n] = 'approval' THEN
            SELECT session_id, run_id INTO wanted, run FROM approvals WHERE tenant_id = tenant AND id = wanted;
        END IF;
        SELECT * INTO s FROM sessions WHERE tenant_id = tenant AND id = wanted;
        CONTINUE WHEN NOT FOUND;
        session_record := s.record;
        run_records := '{}';
        call_records := '{}';
        call_outputs := '{}';
        approval_records := '{}';
        -- A Run at a time, so that each read is one probe of an index whatever the planner knows.
        -- Ordering by the bare `id` would tempt it to walk the primary key.
        FOREACH open_run IN ARRAY s.open_runs LOOP
            SELECT run_records || (SELECT record FROM runs WHERE tenant_id = tenant AND id = open_run),
                   call_records || array_agg(record ORDER BY created_at, id),
                   call_outputs || array_agg(coalesce(output, 'null') ORDER BY created_at, id),
                   approval_records || ARRAY(
                       SELECT record FROM approvals WHERE tenant_id = tenant AND session_id = s.id AND run_id = open_run ORDER BY id || '')
            INTO run_records, call_records, call_outputs, approval_records
            FROM action_calls WHERE tenant_id = tenant AND session_id = s.id AND run_id = open_run;
        END LOOP;
        entry_records := CASE WHEN s.gateway THEN '{}' ELSE ARRAY(
            SELECT record FROM transcript_entries
            WHERE tenant_id = tenant AND session_id = s.id AND position >= s.transcript_from ORDER BY position DESC
            LIMIT CASE WHEN nouns[n] <> 'session' THEN last_entries END) END;
        SELECT id, epoch, leased_until IS NOT NULL INTO job_id, job_epoch, job_leased
        FROM jobs WHERE tenant_id = tenant AND id = CASE WHEN s.gateway THEN run ELSE s.open_runs[1] END;
        IF last_deployment IS DISTINCT FROM tenant || '/' || s.deployment_id THEN
            SELECT * INTO revision_id, profile, tenant_disabled, has_budget, has_webhooks, read_at
            FROM load_deployment(tenant, s.deployment_id);
            last_deployment := tenant || '/' || s.deployment_id;
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- As before, but with a plan that Postgres keeps.
CREATE OR REPLACE FUNCTION queue_deliveries(tenant text, notices jsonb) RETURNS SETOF text LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY WITH queued AS (
        INSERT INTO webhook_deliveries (tenant_id, id, webhook_id, session_id, notice)
        SELECT tenant, left(n.id, -8) || right(w.id, 8), w.id, n.session, n.notice
        FROM jsonb_to_recordset(notices) n (id text, type text, webhook text, session text, deployment text, notice text)
        JOIN webhooks w ON w.tenant_id = tenant AND NOT w.disabled AND coalesce(
            w.id = n.webhook,
            n.type = ANY (w.events) AND (w.deployments = '{}' OR n.deployment = ANY (w.deployments)))
        RETURNING id)
    INSERT INTO jobs (tenant_id, id, kind, due_at) SELECT tenant, id, 'webhook', now() FROM queued RETURNING id::text COLLATE "default";
END $$;

-- Each delivery with its webhook. `place` says which of the arguments a row answers.
CREATE FUNCTION load_deliveries(tenants text[], ids text[])
RETURNS TABLE (
    id text, webhook_id text, status text, notice text, attempts text, created_at timestamptz,
    webhook text, endpoint bytea, tenant_disabled boolean, read_at timestamptz, place integer)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT d.id, d.webhook_id, d.status, d.notice, d.attempts, d.created_at, w.record, w.ciphertext,
        (SELECT t.disabled FROM tenants t WHERE t.id = d.tenant_id), statement_timestamp(), wanted.place::integer
    FROM unnest(tenants, ids) WITH ORDINALITY AS wanted (tenant, id, place),
        LATERAL (SELECT * FROM webhook_deliveries d WHERE d.tenant_id = wanted.tenant AND d.id = wanted.id LIMIT 1) d,
        LATERAL (SELECT * FROM webhooks w WHERE w.tenant_id = d.tenant_id AND w.id = d.webhook_id LIMIT 1) w;
END $$;

-- Records attempts whose workers still hold their jobs. With a `pause`, the job is due again after that many seconds.
CREATE FUNCTION record_attempts(attempts jsonb) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '200ms' SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    a record;
BEGIN
    FOR a IN SELECT * FROM jsonb_to_recordset(attempts) AS a (
        tenant_id text, id text, epoch bigint, status text, attempts text, pause float8
    ) LOOP
        IF a.pause IS NULL THEN
            DELETE FROM jobs WHERE tenant_id = a.tenant_id AND id = a.id AND epoch = a.epoch AND leased_until IS NOT NULL;
        ELSE
            UPDATE jobs SET leased_until = NULL, losses = 0, due_at = now() + make_interval(secs => a.pause)
            WHERE tenant_id = a.tenant_id AND id = a.id AND epoch = a.epoch AND leased_until IS NOT NULL;
        END IF;
        IF FOUND THEN
            UPDATE webhook_deliveries SET status = a.status, attempts = a.attempts WHERE tenant_id = a.tenant_id AND id = a.id;
        END IF;
    END LOOP;
END $$;

-- Moves the counters of several changes at once. Amounts are never negative, so whichever of them came first, each saw a total
-- between the least and the most that they can make it. Every premise must hold at both.
CREATE FUNCTION move_counters_together(tenant text, changes jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    joined constant jsonb := jsonb_build_object(
        'keys', jsonb_path_query_array(changes, '$.keys[*]'), 'calls', jsonb_path_query_array(changes, '$.calls[*]'),
        'entries', jsonb_path_query_array(changes, '$.entries[*]'), 'most_expired', changes #> '{0,most_expired}');
    in_hand constant text[] := ARRAY(SELECT jsonb_array_elements_text(jsonb_path_query_array(changes, '$.in_hand[*]')));
BEGIN
    PERFORM pg_advisory_xact_lock(lock) FROM (
        SELECT DISTINCT hashtextextended(key, 0) FROM jsonb_array_elements_text(joined->'keys') key ORDER BY 1) locks (lock);
    PERFORM FROM (
        SELECT key, jsonb_agg(p) AS premises FROM jsonb_path_query(changes, '$.premises[*]') p, jsonb_extract_path_text(p, 'key') key
        GROUP BY key
    ) k, unnest(ARRAY[
        counter_total(tenant, k.key, in_hand),
        counter_total(tenant, k.key, '{}') + (
            SELECT coalesce(sum(amount), 0) FROM jsonb_to_recordset(joined->'entries') e (key text, amount numeric) WHERE e.key = k.key)
    ]) total, jsonb_to_recordset(k.premises) AS p (taken numeric, edges numeric[])
    WHERE total <> p.taken
      AND (p.edges IS NULL OR EXISTS (SELECT FROM unnest(p.edges) edge WHERE sign(total - edge) <> sign(p.taken - edge)));
    IF FOUND THEN
        RAISE SQLSTATE 'CS008';
    END IF;
    PERFORM move_counters(tenant, joined);
END $$;

CREATE OR REPLACE FUNCTION settle_jobs(change jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    lease constant interval := change->>'lease';
    j record;
    written bigint;
BEGIN
    IF change ? 'notices' THEN
        PERFORM queue_deliveries(tenant_id, jsonb_agg(notice))
        FROM jsonb_to_recordset(change->'notices') AS n (tenant_id text, notice jsonb) GROUP BY tenant_id;
    END IF;
    -- A lease that is still fresh is only looked at. If it is claimed meanwhile, the Session's version orders the two workers.
    FOR j IN SELECT * FROM jsonb_to_recordset(change->'held') AS h (
        tenant_id text, id text, epoch bigint, due_at timestamptz, ends boolean, progressed boolean
    ) WHERE h.ends OR h.due_at IS NOT NULL OR (
        SELECT true FROM jobs WHERE tenant_id = h.tenant_id AND id = h.id AND epoch = h.epoch AND losses = 0
            AND leased_until > clock_timestamp() + lease * 0.9
    ) IS NULL LOOP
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
    IF change ? 'offers' THEN
        -- A claim is kept for as long as its call is in flight, so that a lost answer can be fetched again.
        INSERT INTO jobs (tenant_id, id, kind, due_at, leased_until, offer, claimant)
        SELECT tenant_id, id, kind, 'infinity', CASE WHEN claimant IS NOT NULL THEN 'infinity'::timestamptz END, offer, claimant
        FROM jsonb_populate_recordset(NULL::jobs, change->'offers')
        ON CONFLICT (tenant_id, id) DO UPDATE
            SET leased_until = excluded.leased_until, offer = excluded.offer, claimant = excluded.claimant;
    END IF;
END $$;

-- Commits the changes of several Sessions, none of which has a `solo` part, or else none of them.
-- On any refusal the caller sends each by itself, so the batch waits for no lock for long.
CREATE OR REPLACE FUNCTION commit_together(change jsonb, texts text[]) RETURNS timestamptz LANGUAGE plpgsql
SET lock_timeout = '50ms' SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    written bigint;
BEGIN
    IF change ? 'keys' THEN
        INSERT INTO idempotency_keys (tenant_id, principal, key, request_hash, result)
        SELECT tenant_id, principal, key, request_hash, result FROM jsonb_populate_recordset(NULL::idempotency_keys, change->'keys')
        ON CONFLICT DO NOTHING;
        GET DIAGNOSTICS written = ROW_COUNT;
        IF written < jsonb_array_length(change->'keys') THEN
            RAISE SQLSTATE 'CS003';
        END IF;
    END IF;
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(tenant_id || '/' || deployment_id, 0))
    FROM jsonb_to_recordset(change->'premises') AS p (tenant_id text, deployment_id text);
    IF NOT advance_sessions(change, texts) THEN
        RAISE SQLSTATE 'CS001';
    END IF;
    PERFORM check_premises(change), write_session_rows(change, texts);
    IF change ? 'counters' THEN
        PERFORM CASE count(*) WHEN 1 THEN move_counters(tenant_id, jsonb_agg(moves)->0)
            ELSE move_counters_together(tenant_id, jsonb_agg(moves)) END
        FROM jsonb_to_recordset(change->'counters') AS c (tenant_id text, moves jsonb) GROUP BY tenant_id;
    END IF;
    PERFORM settle_jobs(change);
    RETURN clock_timestamp();
END $$;

-- Commits one change to one Session: its rows, its events and its job, in one round trip.
-- No lock is ever held while a client thinks, so a frozen process blocks nobody.
--
-- Lock order: idempotency key, deployment, principal, conversation, Session, the Session's rows, standing approvals,
-- counters, jobs.
--
-- A refusal raises, and so undoes everything:
--   CS001  the Session, its deployment or its job has moved: load again and redo the change
--   CS002  the worker no longer holds the job
--   CS003  the idempotency key is taken
--   CS004  the principal has started too many Runs this minute
--   CS005  a card has changed since it was read
--   CS008  a counter's total is not as a ruling took it to be
--
-- Sending the same change again is safe, and is how a lost answer is read back.
CREATE OR REPLACE FUNCTION commit_session(change jsonb, texts text[]) RETURNS timestamptz LANGUAGE plpgsql
SET lock_timeout = '800ms' SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    tenant constant text := change #>> '{premises,0,tenant_id}';
    deployment constant text := change #>> '{premises,0,deployment_id}';
    session constant text := coalesce(change #>> '{sessions,0,id}', change #>> '{opened,0,id}');
    solo constant jsonb := change->'solo';
    guard constant jsonb := solo->'principal_guard';
    kin constant jsonb := solo->'kin_guard';
    -- A process of an earlier release has its key, counters and notices in `solo`.
    once constant jsonb := coalesce(change #> '{keys,0}', solo->'idempotency');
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
    -- Two Sessions of one principal must not each spend the same allowance, nor two of one conversation.
    IF guard ?| '{version,calls_seen}' THEN
        PERFORM move_total(tenant, deployment || (guard->>'principal'), guard);
    END IF;
    IF kin IS NOT NULL THEN
        PERFORM move_total(tenant, kin->>'conversation', kin);
    END IF;
    -- A process of the first release sends counts, and may still run while this one is rolled out.
    IF guard ? 'calls_seen' THEN
        IF (guard->>'calls_seen')::bigint <> (
            SELECT count(*) FROM action_calls
            WHERE tenant_id = tenant AND deployment_id = deployment AND principal = guard->>'principal'
              AND created_at >= (guard->>'calls_since')::timestamptz AND session_id <> session
              AND call_counts(status) AND NOT in_simulation
        ) THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;
    IF kin ? 'calls_seen' THEN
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
    IF solo ? 'standing' THEN
        INSERT INTO standing_approvals AS old
        SELECT tenant, s.id, deployment, s.session_id, s.whose, s.status, s.expires_at, s.version, s.record
        FROM jsonb_populate_recordset(NULL::standing_approvals, solo->'standing') s ORDER BY s.id
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = excluded.status, version = excluded.version, record = excluded.record
            WHERE old.version = excluded.version - 1;
        GET DIAGNOSTICS written = ROW_COUNT;
        IF written < jsonb_array_length(solo->'standing') THEN
            RAISE SQLSTATE 'CS001';
        END IF;
    END IF;
    IF solo ? 'counters' THEN
        PERFORM move_counters(tenant, solo->'counters');
    END IF;
    IF change ? 'counters' THEN
        PERFORM move_counters(tenant, change #> '{counters,0,moves}');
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
