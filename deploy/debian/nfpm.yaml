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
  - { src: dist/stage/counterfoil, dst: /usr/bin/counterfoil }
  - { src: deploy/debian/counterfoil.service, dst: /usr/lib/systemd/system/counterfoil.service }
  - { src: deploy/counterfoil.env, dst: /etc/counterfoil/env, type: config|noreplace, file_info: { mode: 0600 } }
  - { src: LICENSE, dst: /usr/share/doc/counterfoil/copyright }
  - { src: copyright, dst: /usr/share/doc/counterfoil/LICENSE, type: symlink } # the README links to it by this name
  - { src: CONTRIBUTING.md, dst: /usr/share/doc/counterfoil/CONTRIBUTING.md }
  - { src: dist/stage/README.md, dst: /usr/share/doc/counterfoil/README.md }
  - { src: CHANGELOG.md, dst: /usr/share/doc/counterfoil/CHANGELOG.md }
  - { src: SECURITY.md, dst: /usr/share/doc/counterfoil/SECURITY.md }
  - { src: dist/stage/THIRD_PARTY_LICENSES, dst: /usr/share/doc/counterfoil/THIRD_PARTY_LICENSES }
  - { src: deploy/nginx.conf, dst: /usr/share/doc/counterfoil/nginx.conf }
  - { src: deploy/alerts.yml, dst: /usr/share/doc/counterfoil/alerts.yml }
  - { src: deploy/grafana-dashboard.json, dst: /usr/share/doc/counterfoil/grafana-dashboard.json }
  - { src: docs, dst: /usr/share/doc/counterfoil/docs, type: tree }
scripts:
  postinstall: deploy/debian/postinst
  preremove: deploy/debian/prerm
