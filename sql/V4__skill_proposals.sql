CREATE TABLE skill_sources (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, name)
);

-- The parts that the constraints speak of are kept in their columns only, as JSON text.
CREATE TABLE skill_proposals (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id text COLLATE "C" NOT NULL,
    agent_id text COLLATE "C" NOT NULL,
    status text NOT NULL CHECK (status IN (
        'authoring', 'drafted', 'authoring_failed', 'verifying', 'verified', 'verification_failed',
        'submitting', 'submitted', 'discarded')),
    error text CHECK (error IN (
        'input_session_unavailable', 'input_sessions_too_large', 'authoring_failed', 'internal')),
    skill text,
    verification_material text,
    verifications text[] NOT NULL CHECK (cardinality(verifications) <= 8),
    submission_attempt text,
    submission text,
    adoption text,
    record text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    CONSTRAINT error_exactly_on_authoring_failure CHECK ((error IS NOT NULL) = (status = 'authoring_failed')),
    CONSTRAINT artifact_exactly_past_authoring CHECK (
        (skill IS NULL) = (status IN ('authoring', 'authoring_failed'))
        AND (skill IS NULL) = (verification_material IS NULL)),
    CONSTRAINT verification_states_have_an_attempt CHECK (
        cardinality(verifications) > 0
        OR status NOT IN ('verifying', 'verified', 'verification_failed', 'submitting', 'submitted')),
    CONSTRAINT attempt_while_submitting_or_after CHECK (
        status = 'submitted' OR (submission_attempt IS NOT NULL) = (status = 'submitting')),
    CONSTRAINT submission_exactly_on_submitted CHECK ((submission IS NOT NULL) = (status = 'submitted')),
    CONSTRAINT adoption_only_after_submission CHECK (adoption IS NULL OR submission IS NOT NULL)
);

CREATE FUNCTION refuse_artifact_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'the artifact of a drafted Skill proposal is immutable';
END $$;

CREATE TRIGGER artifact_is_immutable BEFORE UPDATE ON skill_proposals FOR EACH ROW
WHEN (OLD.skill IS NOT NULL
    AND (OLD.skill, OLD.verification_material) IS DISTINCT FROM (NEW.skill, NEW.verification_material))
EXECUTE FUNCTION refuse_artifact_change();

-- The release that last completed each evidence journey. It is about the installation, not a tenant.
CREATE TABLE proven_journeys (
    journey text PRIMARY KEY,
    release text NOT NULL
);
