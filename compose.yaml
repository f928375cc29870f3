# lodger with Ollama. docs/docker.md explains it.
services:
  lodger:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:18008:18008"
    environment:
      LODGER_MODEL: ollama/${MODEL:-qwen3:1.7b}
      LODGER_TIMEZONE: ${TZ:-UTC}
      LODGER_ALLOWED_HOSTS: lodger
      OLLAMA_HOST: http://ollama:11434
    volumes:
      - lodger:/data
    # Docker's defaults forbid bubblewrap, so there is NO SANDBOX and every command asks first.
    # To trade some of the container's own confinement for it, remove the marks below.
    # security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    depends_on:
      pull:
        condition: service_completed_successfully

  ollama:
    image: ollama/ollama
    restart: unless-stopped
    environment:
      OLLAMA_NO_CLOUD: "1"
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 5s
      retries: 24

  pull:
    image: ollama/ollama
    entrypoint: [sh, -c, 'ollama show "$$0" >/dev/null 2>&1 || ollama pull "$$0"', "${MODEL:-qwen3:1.7b}"]
    environment:
      OLLAMA_HOST: http://ollama:11434
    depends_on:
      ollama:
        condition: service_healthy

volumes:
  lodger:
  models:
