-- The hot reads. They are functions so that Postgres keeps their plans, which it cannot do for the
-- unnamed statements that a transaction-mode pooler needs. Being STABLE, each sees one snapshot.
-- Sequential scans are off because a plan made while the tables were empty would outlive that.

CREATE FUNCTION load_keys(hashes text[])
RETURNS TABLE (key_record text, tenant text, tenant_disabled boolean, read_at timestamptz, hash text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT record, tenant_id, (SELECT disabled FROM tenants WHERE id = tenant_id), now(), token_hash
    FROM keys WHERE token_hash = ANY (hashes);
END $$;

-- What can change around a Session without changing the Session.
CREATE FUNCTION load_deployment(tenant text, id_or_name text)
RETURNS TABLE (revision_id text, profile text, tenant_disabled boolean, has_budget boolean, has_webhooks boolean, read_at timestamptz)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT d.revision_id,
        (SELECT p.record FROM profiles p WHERE p.tenant_id = tenant AND p.key = d.profile_key),
        (SELECT t.disabled FROM tenants t WHERE t.id = tenant),
        EXISTS (SELECT FROM budgets b WHERE b.tenant_id = tenant AND b.monthly_tokens IS NOT NULL),
        EXISTS (SELECT FROM webhooks w WHERE w.tenant_id = tenant AND NOT w.disabled),
        statement_timestamp()
    FROM deployments d WHERE d.tenant_id = tenant AND d.id = coalesce(
        (SELECT id FROM deployments WHERE tenant_id = tenant AND name = id_or_name), id_or_name);
END $$;

-- Spares each call the planning of this join.
CREATE FUNCTION load_deployments(tenants text[], names text[])
RETURNS TABLE (
    tenant text, name text,
    revision_id text, profile text, tenant_disabled boolean, has_budget boolean, has_webhooks boolean, read_at timestamptz)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT * FROM unnest(tenants, names) AS wanted (tenant, name), load_deployment(wanted.tenant, wanted.name);
END $$;

-- The live state of Sessions, each found by its own id or by that of one of its Runs or approvals.
-- Where a tenant is null, it is that of the key with the hash, which is read too.
-- `place` says which of the arguments a row answers.
CREATE FUNCTION load_sessions(tenants text[], key_hashes text[], nouns text[], ids text[])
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
        entry_records := ARRAY(
            SELECT record FROM transcript_entries
            WHERE tenant_id = tenant AND session_id = s.id AND position >= s.transcript_from ORDER BY position);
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
