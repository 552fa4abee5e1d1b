# Three NATS servers and three workers on one host, to try a cluster.
#
# NOT TESTED as a whole: the project's own machines have no container engine. The other two files in this folder were
# run on loopback, with other addresses. In earnest, each pair belongs on a machine of its own, with TLS.
#
#   export NATS_PASSWORD=$(openssl rand -hex 16 | sed 's/^/p/')
#   docker compose up --detach --build
#   docker compose exec worker-1 roundtable user add --data /var/lib/roundtable --role admin --name duty

x-nats: &nats
  image: docker.io/library/nats:2.12
  command: [--config, /etc/nats.conf]
  restart: always

x-worker: &worker
  build: { context: ../../.., dockerfile: Containerfile }
  command:
    - serve
    - /etc/roundtable.toml
    - --data=/var/lib/roundtable
    - --listen=0.0.0.0:8080
    - --nats=nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
  environment: [NATS_PASSWORD]
  depends_on: [nats-1, nats-2, nats-3]
  restart: always
  # A worker writes snapshots and hands over its roles before it ends.
  stop_grace_period: 1m

services:
  nats-1:
    <<: *nats
    environment: [NATS_PASSWORD, NATS_NAME=nats-1]
    volumes: [./nats.conf:/etc/nats.conf:ro, nats-1:/data]
  nats-2:
    <<: *nats
    environment: [NATS_PASSWORD, NATS_NAME=nats-2]
    volumes: [./nats.conf:/etc/nats.conf:ro, nats-2:/data]
  nats-3:
    <<: *nats
    environment: [NATS_PASSWORD, NATS_NAME=nats-3]
    volumes: [./nats.conf:/etc/nats.conf:ro, nats-3:/data]
  worker-1:
    <<: *worker
    ports: ["127.0.0.1:8081:8080"]
    volumes: [./deployment.toml:/etc/roundtable.toml:ro]
  worker-2:
    <<: *worker
    ports: ["127.0.0.1:8082:8080"]
    volumes: [./deployment.toml:/etc/roundtable.toml:ro]
  worker-3:
    <<: *worker
    ports: ["127.0.0.1:8083:8080"]
    volumes: [./deployment.toml:/etc/roundtable.toml:ro]

volumes:
  nats-1:
  nats-2:
  nats-3:
