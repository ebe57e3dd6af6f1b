#!/bin/sh
# Make a new FOLDER with a cluster's key, its certificate, and a dask.yaml that demands them of every connection.
# PLACE is the absolute path at which the machines will find that folder, if it is not where it was made.
set -eu
folder=${1:?usage: certificates.sh FOLDER [PLACE]}
umask 077
mkdir "$folder"
cd "$folder"
place=${2:-$PWD}

# One key serves every role: Dask checks no names, and lets any member run code on all the others.
openssl req -x509 -newkey rsa:3072 -nodes -days 365 -subj /CN=chessdask -keyout key.pem -out certificate.pem

echo '*' >.gitignore
cat >dask.yaml <<END
distributed:
  comm:
    require-encryption: true
    default-scheme: tls
    tls:
      ca-file: "$place/certificate.pem"
      scheduler: &member
        cert: "$place/certificate.pem"
        key: "$place/key.pem"
      worker: *member
      client: *member
END
