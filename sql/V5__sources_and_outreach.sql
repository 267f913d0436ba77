-- `session_id` is the conversation, so that its children and tasks can all use the file.
CREATE TABLE artifacts (
    tenant_id     text COLLATE "C" NOT NULL,
    id            text COLLATE "C" NOT NULL,
    session_id    text COLLATE "C" NOT NULL,
    run_id        text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C" NOT NULL,
    record        text NOT NULL,
    content       bytea NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX artifacts_by_session ON artifacts (tenant_id, session_id, id);

CREATE TABLE browser_contexts (
    tenant_id  text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    record     text NOT NULL,
    PRIMARY KEY (tenant_id, session_id)
);

CREATE TABLE source_policies (
    tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants,
    record    text NOT NULL
);

CREATE TABLE projects (
    tenant_id     text COLLATE "C" NOT NULL REFERENCES tenants,
    id            text COLLATE "C" NOT NULL,
    name          text COLLATE "C" NOT NULL,
    deployment_id text COLLATE "C",
    record        text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, name)
);

CREATE TABLE source_monitors (
    tenant_id  text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    project_id text COLLATE "C" NOT NULL,
    record     text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, project_id) REFERENCES projects
);

CREATE TABLE observations (
    tenant_id  text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    project_id text COLLATE "C" NOT NULL,
    entry_key  text COLLATE "C" NOT NULL,
    record     text NOT NULL,
    PRIMARY KEY (tenant_id, project_id, id),
    UNIQUE (tenant_id, project_id, entry_key),
    FOREIGN KEY (tenant_id, project_id) REFERENCES projects
);

CREATE TABLE outreach_threads (
    tenant_id  text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    project_id text COLLATE "C" NOT NULL,
    record     text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, project_id) REFERENCES projects
);
CREATE INDEX outreach_threads_by_project ON outreach_threads (tenant_id, project_id, id);

CREATE TABLE outreach_messages (
    tenant_id         text COLLATE "C" NOT NULL,
    id                text COLLATE "C" NOT NULL,
    thread_id         text COLLATE "C" NOT NULL,
    -- Set from before it is sent, and cleared only if it certainly was not.
    sent_at           timestamptz,
    unsubscribe_token text COLLATE "C" NOT NULL DEFAULT replace(gen_random_uuid()::text, '-', ''),
    record            text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, unsubscribe_token),
    FOREIGN KEY (tenant_id, thread_id) REFERENCES outreach_threads
);
CREATE INDEX outreach_messages_by_thread ON outreach_messages (tenant_id, thread_id, id);
CREATE INDEX outreach_messages_sent ON outreach_messages (tenant_id, sent_at) WHERE sent_at IS NOT NULL;

CREATE TABLE unsubscribes (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    -- In lower case.
    address   text COLLATE "C" NOT NULL,
    record    text NOT NULL,
    PRIMARY KEY (tenant_id, address)
);
