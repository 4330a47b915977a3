version: "2"
run:
  timeout: 20m
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [counterfoil]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, modernize, noctx, revive, sloglint, unconvert, unparam, usetesting, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments: [{ allowed-packages: [counterfoil/test/bed] }]
    staticcheck:
      dot-import-whitelist: [counterfoil/test/bed]
    # The rules under "Packages" in docs/internals/architecture.md.
    depguard:
      rules:
        fiber-and-scs-stay-in-web:
          files: ["!**/web/**", "!**/internal/server/**", "!$test"]
          deny:
            - { pkg: github.com/gofiber, desc: only web knows Fiber }
            - { pkg: github.com/alexedwards/scs, desc: only web knows scs }
            - { pkg: counterfoil/web, desc: web is above }
        tests-stay-in-tests:
          files: ["!**/test/**", "!$test"]
          deny:
            - { pkg: counterfoil/test, desc: the product imports no test code }
        internal-knows-no-page:
          files: ["**/internal/**"]
          deny:
            - { pkg: counterfoil/views/admin, desc: views are above }
            - { pkg: counterfoil/views/devinbox, desc: views are above }
            - { pkg: counterfoil/views/pages, desc: views are above }
            - { pkg: counterfoil/views/ui, desc: views are above }
        pages-run-no-sql:
          files: ["**/web/**", "**/views/**", "!$test"]
          deny:
            - { pkg: counterfoil/queries, desc: call a service or report.Reader }
            - { pkg: github.com/jackc, desc: call a service or report.Reader }
        the-heart:
          files: ["**/internal/verification/**", "!$test"]
          list-mode: lax
          deny: &internal
            - { pkg: counterfoil/internal, desc: that package is not below this one }
          allow:
            - counterfoil/internal/address
            - counterfoil/internal/analytics
            - counterfoil/internal/auditlog
            - counterfoil/internal/batch
            - counterfoil/internal/ledger
            - counterfoil/internal/locale
            - counterfoil/internal/mail/priority
            - counterfoil/internal/metrics
            - counterfoil/internal/formstate
            - counterfoil/internal/postgres
            - counterfoil/internal/problem
            - counterfoil/internal/secret
            - counterfoil/internal/verification/sendrule
            - counterfoil/internal/settings
            - counterfoil/internal/text
            - counterfoil/internal/tracing
            - counterfoil/internal/keyedmutex
            - counterfoil/internal/webhook
        one-job-each:
          files: ["**/internal/{analytics,apps,auditlog,auth/apikey,auth/session,dev/inbox,experiment,formstate,mail/bounce,mail/dispatch,mail/mailer,settings,verification/sendrule,webhook}/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - counterfoil/internal/address
            - counterfoil/internal/analytics
            - counterfoil/internal/auditlog
            - counterfoil/internal/mail/layout
            - counterfoil/internal/ledger
            - counterfoil/internal/locale
            - counterfoil/internal/mail/mailer
            - counterfoil/internal/mail/priority
            - counterfoil/internal/postgres
            - counterfoil/internal/problem
            - counterfoil/internal/mail/reply
            - counterfoil/internal/secret
            - counterfoil/internal/settings
            - counterfoil/internal/stats
            - counterfoil/internal/text
            - counterfoil/internal/keyedmutex
            - counterfoil/internal/weburl
        leaves:
          files: ["**/internal/{address,batch,keyedmutex,ledger,locale,mail/layout,mail/reply,metrics,postgres,problem,secret,stats,text,tracing,weburl}/**", "**/views/mail/**", "**/queries/**", "**/migrations/**", "**/static/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - counterfoil/internal/mail/layout
            - counterfoil/internal/ledger
            - counterfoil/internal/problem
            - counterfoil/internal/text
            - counterfoil/internal/keyedmutex
