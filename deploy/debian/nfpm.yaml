# Read by tools/dist, from the top folder.
name: counterfoil
version: ${VERSION}
arch: ${ARCH}
section: mail
maintainer: The Counterfoil authors
license: MIT
description: |
  Email verification in which every request gets a receipt
  Counterfoil proves that a person can read mail at an address, and explains
  each decision that it made on the way. It needs PostgreSQL, and an SMTP relay
  or a mail provider's API.
depends: [ca-certificates]
suggests: [postgresql]
contents:
  - { src: dist/counterfoil, dst: /usr/bin/counterfoil }
  - { src: deploy/debian/counterfoil.service, dst: /usr/lib/systemd/system/counterfoil.service }
  - { src: deploy/counterfoil.env, dst: /etc/counterfoil/env, type: config|noreplace, file_info: { mode: 0600 } }
  - { src: dist/stage, dst: /usr/share/doc/counterfoil, type: tree }
  - { src: LICENSE, dst: /usr/share/doc/counterfoil/copyright }
scripts:
  postinstall: deploy/debian/postinst
  preremove: deploy/debian/prerm
