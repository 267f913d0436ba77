# Postgres, the API, workers, and a Runner under the profile `runner`. See docs/deploying.md.
name: countersign

x-container: &container
  restart: unless-stopped
  read_only: true
  tmpfs:
    - /tmp:mode=1777
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true

x-server: &server
  <<: *container
  build: .
  environment:
    DATABASE_URL: postgres://countersign:${POSTGRES_PASSWORD:?generate it with openssl rand -hex 24}@postgres/countersign
    COUNTERSIGN_MASTER_KEY: ${COUNTERSIGN_MASTER_KEY:?generate it with openssl rand -base64 32}
    COUNTERSIGN_PUBLIC_URL: ${COUNTERSIGN_PUBLIC_URL:-http://127.0.0.1:8080}
    COUNTERSIGN_APPROVERS: keys
  depends_on:
    postgres:
      condition: service_healthy
  healthcheck:
    test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8080/readyz"]
    interval: 5s
    timeout: 5s
    # A process listens only once it has migrated the database.
    start_period: 10m

services:
  api:
    <<: *server
    command: [serve, --role, api]
    ports:
      - 127.0.0.1:8080:8080
    stop_grace_period: 1m

  worker:
    <<: *server
    command: [serve, --role, worker]
    scale: 2
    # A call that has been sent may take ten minutes.
    stop_grace_period: 11m

  runner:
    <<: *container
    profiles: [runner]
    build:
      context: .
      target: runner
    environment:
      COUNTERSIGN_URL: http://api:8080
      # Optional here, since the API must be up before this key can be made.
      COUNTERSIGN_API_KEY: ${COUNTERSIGN_RUNNER_KEY:-}
      COUNTERSIGN_POOL: tools
    # This also stops it before the API, to which it reports.
    depends_on:
      api:
        condition: service_healthy
    # Reaps the processes that MCP servers leave behind.
    init: true
    # It waits for a change's answer for a minute past those ten.
    stop_grace_period: 12m

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?generate it with openssl rand -hex 24}
    volumes:
      - postgres:/var/lib/postgresql/data
    # Parallel queries need more than Docker's 64 MB.
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the image first runs a temporary server on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countersign]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
