# Tocsin in production mode on one host, behind a proxy that gets its own certificate.
# Its settings go in a file named .env beside this one: see docs/deployment.md.

name: tocsin

x-tocsin: &tocsin
  image: tocsin
  pull_policy: never
  env_file: .env
  environment:
    PUBLIC_URL: https://${DOMAIN:?Set DOMAIN in deploy/.env}
    SECRET_KEY: ${SECRET_KEY:?Set SECRET_KEY in deploy/.env}
    DATABASE_URL: postgres://tocsin:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}@postgres/tocsin
    REDIS_URL: redis://redis:6379/0
    FORWARDED_ALLOW_IPS: "*" # only the proxy's ports are published
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }
  restart: unless-stopped
  init: true
  stop_grace_period: 45s # longer than a provider has to answer

x-server: &server
  <<: *tocsin
  command: tocsin serve
  healthcheck:
    test: # by the public name, which passes ALLOWED_HOSTS
      - CMD
      - python
      - -c
      - from urllib.request import *; urlopen(Request('http://127.0.0.1:8000/healthz', None, {'Host':'${DOMAIN}'}))
    start_period: 30s

services:
  proxy:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

  web: *server

  sockets:
    <<: *server
    ulimits: { nofile: 65536 }

  urgent:
    <<: *tocsin
    command: celery -A config worker -Q urgent

  requests:
    <<: *tocsin
    command: celery -A config worker -Q requests,follow_ups,housekeeping

  bulk:
    <<: *tocsin
    command: celery -A config worker -Q bulk
    cpu_shares: 128 # the others have 1024; `nice` would count only inside this container

  channels:
    <<: *tocsin
    command: celery -A config worker -Q email,push,sms,slack,teams,webhook
    cpu_shares: 335

  beat:
    <<: *tocsin
    command: celery -A config beat

  migrate:
    <<: *tocsin
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: tocsin migrate
    depends_on:
      postgres: { condition: service_healthy }
    restart: "no"

  postgres:
    image: postgres:17
    command: postgres -c max_connections=300
    environment:
      POSTGRES_USER: tocsin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tocsin]
      interval: 2s
      retries: 60
    restart: unless-stopped

  redis:
    image: redis:7
    command: [redis-server, --save, ""] # it holds nothing that has to last
    restart: unless-stopped

volumes:
  certificates:
  database:
