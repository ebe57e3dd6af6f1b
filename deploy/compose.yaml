# A scheduler and two workers on one machine, with no published port. See docs/clusters.md.
name: chessdask

x-member: &member
  image: chessdask:0.1.0
  pull_policy: never  # a registry's image of this name would be a stranger's
  user: ${CHESSDASK_USER:?set it to your UID:GID, so that the containers can read the key and write results}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ${CHESSDASK_TLS:?set it to the absolute path of the folder from certificates.sh}:/etc/dask:ro
    - ${CHESSDASK_DATA:?set it to the absolute path of a folder for dumps and results}:/data

services:
  scheduler:
    <<: *member
    command: [scheduler.sh, 0.0.0.0]

  worker:
    <<: *member
    command: [worker.sh, scheduler, --nthreads, "2"]
    depends_on: [scheduler]
    deploy:
      replicas: 2
      resources: {limits: {memory: 8G}}

  chessdask:
    <<: *member
    profiles: [client]  # started by `run`, not by `up`
    entrypoint: [chessdask]
    depends_on: [worker]
