# Copy counterfoil.env to .env, fill it in but for the database's URL, and add POSTGRES_PASSWORD.
name: counterfoil

services:
  counterfoil:
    build: { context: .., dockerfile: deploy/Dockerfile }
    env_file: .env
    environment:
      COUNTERFOIL_DATABASE_URL: postgres://counterfoil@postgres/counterfoil
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      postgres: { condition: service_healthy }
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 35s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: counterfoil
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on its socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, counterfoil]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
