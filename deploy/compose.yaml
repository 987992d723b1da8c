# Jaeger on this machine, keeping traces in memory:
#
#   docker compose --file deploy/compose.yaml up --detach
#   export OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318
name: trueplan

services:
  jaeger:
    image: jaegertracing/jaeger:2.19.0
    # Jaeger asks for no credentials, so nothing is published beyond the loopback interface.
    ports:
      - 127.0.0.1:4317:4317 # OTLP over gRPC
      - 127.0.0.1:4318:4318 # OTLP over HTTP
      - 127.0.0.1:16686:16686 # the web interface
