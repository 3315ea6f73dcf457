# Copas on one host, with its games kept in Valkey:
#   docker compose -f deploy/compose.yaml up --build --detach
name: copas

services:
  copas:
    image: copas:local
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      COPAS_STORE: redis://valkey:6379/0
      COPAS_LOG_FORMAT: json
      # These come from your shell or deploy/.env. Left empty, they take the server's defaults.
      COPAS_ROOMS_PER_ACTOR: ${COPAS_ROOMS_PER_ACTOR:-}
      COPAS_OPERATOR_TOKEN: ${COPAS_OPERATOR_TOKEN:-}
      COPAS_TRUSTED_PROXIES: ${COPAS_TRUSTED_PROXIES:-}
    ports:
      # /metrics needs no token, so the port is for this host's own proxy unless you open it.
      - ${COPAS_PUBLISH:-127.0.0.1:8000}:8000
    networks: [default, store]
    volumes: ["copas:/data"]
    tmpfs: [/tmp]
    shm_size: 256mb # Ray's object store.
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    depends_on:
      valkey:
        condition: service_healthy

  valkey:
    image: valkey/valkey:8.1-alpine
    command: [valkey-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    networks: [store]
    volumes: ["valkey:/data"]
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
      interval: 5s
    restart: unless-stopped

networks:
  store:
    internal: true # Only the server can reach Valkey, which therefore has no password.

volumes:
  copas:
  valkey:
