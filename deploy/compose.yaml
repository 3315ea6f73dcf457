# Copas on one host, with its games kept in Valkey:
#   docker compose -f deploy/compose.yaml up --build --detach
name: copas

x-copas: &copas
  image: copas:local
  tmpfs: [/tmp]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  depends_on:
    valkey:
      condition: service_healthy

# The `copas` in /access knows Valkey's password, so `docker compose exec` finds the store too.
x-path: &path /access:/opt/copas/bin:/usr/local/bin:/usr/bin:/bin

services:
  copas:
    <<: *copas
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      PATH: *path
      COPAS_LOG_FORMAT: json
      # These come from your shell or deploy/.env. Left empty, they take the server's defaults.
      COPAS_ROOMS_PER_ACTOR: ${COPAS_ROOMS_PER_ACTOR:-}
      COPAS_BASE_PATH: ${COPAS_BASE_PATH:-}
      COPAS_PUBLIC_ROOMS: ${COPAS_PUBLIC_ROOMS:-}
      COPAS_OPERATOR_TOKEN: ${COPAS_OPERATOR_TOKEN:-}
      # A proxy on this host reaches the container from the network's gateway, and not from
      # 127.0.0.1. If you open the port to players instead, set this to nothing.
      COPAS_TRUSTED_PROXIES: ${COPAS_TRUSTED_PROXIES-${COPAS_NETWORK:-10.203.77}.1}
    ports:
      # For this host's own proxy, which adds TLS, unless you open it.
      - ${COPAS_PUBLISH:-127.0.0.1:8000}:8000
    networks: [default, store]
    volumes: ["copas:/data", "access:/access:ro"]
    shm_size: 256mb # Ray's object store.

  # A copy every six hours, kept for a week. One that fails is tried again after a minute, unless
  # it only left out something damaged.
  backup:
    <<: *copas
    pull_policy: never # It is built above.
    command:
      - sh
      - -c
      - |
        while sleep 60; do
          if copas backup /data --keep 28 || [ $$? = 3 ]; then sleep 21540; fi
        done
    environment:
      PATH: *path
    healthcheck: { disable: true }
    networks: [store]
    volumes: ["backups:/data", "access:/access:ro"] # The image's user owns /data.

  valkey:
    image: valkey/valkey:8.1-alpine
    # Draws a password on the first start. The image's own entry point then gives up root.
    entrypoint:
      - sh
      - -ec
      - |
        [ -s /access/password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > /access/password
        cat > /access/copas <<'END'
        #!/bin/sh
        export COPAS_STORE="$${COPAS_STORE:-redis://:$$(cat /access/password)@valkey:6379/0}"
        exec /opt/copas/bin/copas "$$@"
        END
        chmod a+r /access/password && chmod a+rx /access/copas
        exec docker-entrypoint.sh "$$@" --requirepass "$$(cat /access/password)"
      - sh
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    networks: [store]
    volumes: ["valkey:/data", "access:/access"]
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /access/password) valkey-cli ping | grep -q PONG"]
      interval: 5s
    restart: unless-stopped

networks:
  default:
    ipam:
      config: # Fixed, so that the gateway's address is known. Change it if your host uses it.
        - subnet: ${COPAS_NETWORK:-10.203.77}.0/24
          gateway: ${COPAS_NETWORK:-10.203.77}.1
  store:
    internal: true # Only these containers can reach Valkey.

volumes:
  copas:
  valkey:
  backups:
  access:
