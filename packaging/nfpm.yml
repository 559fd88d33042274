# `make package` lays out the files in dist/$ARCH/package, and then calls nfpm.
name: kylin-autopilot
arch: ${ARCH}
platform: linux
version: ${VERSION}
section: database
maintainer: The kylin-autopilot project
license: Apache-2.0
description: |-
  Turns Apache Kylin's pushed-down queries into built indexes
  It reads Kylin's query history, makes and builds models for the queries that
  were pushed down, keeps them fresh, and drops the indexes that nobody reads.
contents:
  - src: dist/${ARCH}/package/usr/**
    dst: /usr
    expand: true
  - dst: /usr/share/kylin-autopilot
    type: dir
  - dst: /usr/share/doc/kylin-autopilot
    type: dir
  - dst: /usr/share/doc/kylin-autopilot/docs
    type: dir
  # Debian's zsh does not look in site-functions.
  - src: /usr/share/zsh/site-functions/_kylin-autopilot
    dst: /usr/share/zsh/vendor-completions/_kylin-autopilot
    type: symlink
    packager: deb
  - src: configs/autopilot.ini
    dst: /etc/kylin-autopilot/autopilot.ini
    type: config|noreplace
    file_info:
      mode: 0644
scripts:
  postinstall: packaging/postinstall.sh
  preremove: packaging/preremove.sh
  postremove: packaging/postremove.sh
overrides:
  deb:
    depends: [passwd]
    recommends: [ca-certificates]
  rpm:
    depends: [shadow-utils, /usr/sbin/runuser]
