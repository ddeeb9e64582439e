name: zarrow

x-zarrow: &zarrow
  image: zarrow
  restart: unless-stopped
  environment:
    ZARROW_PASSWORD: ${ZARROW_PASSWORD:?set a password for clients}
    ZARROW_RPC_SECRET: ${ZARROW_RPC_SECRET:?set a secret for the cluster}
  volumes:
    - ${LAKE:?set the folder with the data}:/lake:ro

services:
  zookeeper:
    image: zookeeper:3.8
    restart: unless-stopped

  coordinator-1:
    <<: *zarrow
    command: [coordinator, --data=/lake, --listen=0.0.0.0:5433, --rpc=coordinator-1:7077, --zookeeper=zookeeper:2181, --memory=512MB]
    ports: ["127.0.0.1:5433:5433"]

  coordinator-2:
    <<: *zarrow
    command: [coordinator, --data=/lake, --listen=0.0.0.0:5433, --rpc=coordinator-2:7077, --zookeeper=zookeeper:2181, --memory=512MB]
    ports: ["127.0.0.1:5434:5433"]

  # Each replica tells the others its container's host name, which Compose's network resolves.
  worker:
    <<: *zarrow
    command: [worker, "--join=coordinator-1:7077,coordinator-2:7077", --rpc=0.0.0.0:7078, --memory=2GB, --drain-timeout=60s]
    stop_grace_period: 75s
    deploy:
      replicas: 2
