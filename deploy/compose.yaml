# A gate on PostgreSQL, behind Caddy for TLS. docs/deploying.md shows how to start it.
name: ep

services:
  proxy:
    image: caddy:2.11
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      EP_DOMAIN: ${EP_DOMAIN:?set it to the gate's host name}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped

  gate:
    build: ..
    command: [serve, --listen, "0.0.0.0:7411", --public-url, "https://${EP_DOMAIN}"]
    environment:
      EP_DATABASE: postgres://ep:${EP_DATABASE_PASSWORD}@/ep?host=/var/run/postgresql
    volumes:
      - home:/home/nonroot
      - socket:/var/run/postgresql
    depends_on:
      database: { condition: service_healthy }
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped

  database:
    image: postgres:17-bookworm
    # The gate connects through the socket, so the database needs no network.
    network_mode: none
    environment:
      POSTGRES_USER: ep
      POSTGRES_DB: ep
      POSTGRES_PASSWORD: ${EP_DATABASE_PASSWORD:?set it to the output of openssl rand -hex 32}
      POSTGRES_INITDB_ARGS: --auth=scram-sha-256
    # By default a failed statement is logged with the values in it.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    volumes:
      - database:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      # The server that the image starts to create the database answers only on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ep]
      interval: 5s
      start_period: 60s
    security_opt: [no-new-privileges:true]
    restart: unless-stopped

volumes:
  certificates:
  database:
  home:
  socket:
