services:
  newsmesh:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    user: "10001"
    ports:
      - "127.0.0.1:8501:8501"
    volumes:
      - data:/data
    environment:
      NEWSMESH_PUBLIC_URL: ${NEWSMESH_PUBLIC_URL:-}
      NEWSMESH_SMTP_URL: ${NEWSMESH_SMTP_URL:-}
    healthcheck:
      test: ["CMD", "newsmesh", "health"]
      interval: 1m
      timeout: 15s
      start_period: 1m

volumes:
  data:
