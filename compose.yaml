# One server and its Postgres. See "In a container" in docs/configuration.md.
name: countersign

services:
  countersign:
    build: .
    environment:
      DATABASE_URL: postgres://countersign:${POSTGRES_PASSWORD:?generate it with openssl rand -hex 24}@postgres/countersign
      COUNTERSIGN_MASTER_KEY: ${COUNTERSIGN_MASTER_KEY:?generate it with openssl rand -base64 32}
      COUNTERSIGN_APPROVERS: keys
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # Longer than the longest action timeout, so that calls already sent can finish.
    stop_grace_period: 11m
    read_only: true
    tmpfs:
      - /tmp:mode=1777
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?generate it with openssl rand -hex 24}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image first runs a temporary server on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countersign]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
