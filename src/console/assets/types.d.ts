// The parts of the API's records that the console reads. Only the type checker loads this file.

type Child = Node | string | number | false | null | undefined | Child[];
type Fields = Record<string, unknown>;
type Tone = "good" | "warn" | "bad" | "info" | "plain";

/** What a page is given. `signal` aborts when the user leaves it. */
interface Visit {
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
}

declare namespace Api {
  interface Page<T> {
    data: T[];
    next_cursor: string | null;
  }
  interface Caller {
    tenant: string;
    principal: string;
    roles: string[];
    deployments: string[] | null;
  }
  interface Capability {
    id: string;
    reason: string | null;
    operations: string[];
  }
  interface Failure {
    code: string;
    message: string;
  }
  interface SkillRef {
    id: string;
    source: string;
    version: number;
  }
  interface Stored {
    id: string;
    status: string;
    version: number;
    created_at: string;
  }
  interface HttpRequest {
    method: string;
    url: string;
    headers: Record<string, string>;
    body: string | null;
    auth: { credential: string } | null;
  }
  interface Decision {
    decision: string;
    principal: string;
    reason: string | null;
    arguments: Fields | null;
    lapsed: boolean;
    created_at: string;
  }
  interface Call extends Stored {
    run: string;
    session: string;
    deployment: string;
    binding: string;
    action: string;
    effect: string | null;
    arguments: Fields;
    original_arguments: Fields | null;
    request: HttpRequest | null;
  }
  interface Approval extends Call {
    action_call: string;
    requester: string;
    skill: SkillRef | null;
    digest: string;
    reason: string;
    rule: { when: string } | null;
    approvers: string[];
    quorum: number;
    exclude_requester: boolean;
    expires_at: string;
    tainted_by: string | null;
    decisions: Decision[];
  }
  interface ActionCall extends Call {
    output: unknown;
    error: Failure | null;
    warning: string | null;
    simulated: boolean;
  }
  interface Run extends Stored {
    kind: string;
    origin: string;
    session: string;
    deployment: string;
    input: string;
    reply: string | null;
    error: Failure | null;
    wake: { condition: string } | null;
    requester: string;
    parent: string | null;
    simulated: boolean;
    turns: number;
    usage: { total_tokens: number };
    ended_at: string | null;
  }
  interface Session {
    id: string;
    deployment: string;
    owner: string;
    tainted_by: string | null;
    gateway?: boolean;
    conversation: string | null;
    simulated: boolean;
  }
  interface Artifact {
    id: string;
    name: string;
    media_type: string;
    bytes: number;
  }
  /** The fields of `data` depend on `type`. */
  interface Event {
    type: string;
    seq: number;
    run: string | null;
    created_at: string;
    data: Record<string, any>;
  }
  interface Card extends Stored {
    session: string;
    deployment: string;
    principal: string;
    reason: string;
    resolved_by: string | null;
  }
  interface CredentialRequest extends Card {
    kind: string;
    website: string | null;
    credential: string | null;
  }
  interface SetupRequest extends Card {
    skill: SkillRef;
    actions: string[];
    binding: string | null;
    binding_version: number | null;
    phase: string;
  }
  interface Changes {
    events: Event[];
    runs: Run[];
    approvals: Approval[];
    credential_requests: CredentialRequest[];
    setup_requests: SetupRequest[];
    cursor: string;
  }
  interface Credential {
    name: string;
    kind: string;
    label: string;
    origins: string[];
    owner: string | null;
    version: number;
  }
  interface Rule {
    when: string;
    decision: string;
    reason?: string;
    approvers?: string[];
    quorum?: number;
  }
  interface Deployment {
    id: string;
    name: string;
    agent: string;
    agent_version: number;
    team: string | null;
    team_version: number | null;
    policy: { rules: Rule[] };
    limits: Record<string, number | null>;
    paused: boolean;
    updated_at: string;
    version: number;
  }
  interface Binding {
    name: string;
    skill: SkillRef;
    actions: string[];
    credentials: Record<string, string>;
    base_url: string | null;
    config: Fields;
    fixed_arguments: Fields;
    disabled: boolean;
    pending_upgrade: { to: SkillRef } | null;
    version: number;
  }
  interface Action {
    description: string;
    effect: string;
    input_schema: Fields;
    http?: { method: string; url: string };
  }
  interface Skill extends SkillRef {
    description: string;
    instructions: string | null;
    credentials: Record<string, { label?: string }>;
    actions: Record<string, Action>;
  }
  interface Finding {
    kind: string;
    action: string | null;
    message: string;
    before: unknown;
    after: unknown;
    needs_review: boolean;
  }
  interface UpgradePlan {
    from: SkillRef;
    to: SkillRef;
    digest: string;
    review_required: boolean;
    findings: Finding[];
    unfinished_calls: string[];
  }
  interface Listing {
    reference: string;
    name: string | null;
    summary: string | null;
    latest_version: string | null;
  }
  interface Verdict {
    version: string;
    ok: boolean;
    reasons: string[];
    source_digest: string;
    files: { path: string }[];
    requirements: Record<string, string[]> | null;
    findings: { path: string; line: number; message: string; excerpt: string }[];
  }
  interface Install {
    reference: string;
    skill: SkillRef;
    description: string;
    pinned: boolean;
    provenance: { version: string; source_digest: string };
    version: number;
  }
  interface Proposal extends Stored {
    source_session_ids: string[];
    skill: { name: string; description: string; entry: string } | null;
    verification_material: { task: string; rubric: string } | null;
    verifications: { result: { verdict: string; explanation: string } | null }[];
    submission: { skill_source: string; branch: string } | null;
    adoption: { skill_version: number } | null;
    error: string | null;
  }
  interface TrialSession {
    session: string;
    passed: boolean | null;
    explanation: string | null;
  }
  interface Trials {
    wins: number;
    losses: number;
    ties: number;
    tokens: number;
    source_sessions_tainted: boolean;
    trials: { with_skill: TrialSession; baseline: TrialSession }[];
  }
  interface Note {
    status: string;
    principal: string | null;
    message: string;
    created_at: string;
  }
}
