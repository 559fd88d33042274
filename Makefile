# Every target needs only Go and make, unless its line in `make help` says otherwise.

VERSION ?= 0.2.0
PREFIX  ?= /usr/local
ARCHES  ?= amd64 arm64

# Tools are pinned here, so that they stay out of go.mod.
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NFPM          ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

NAME     := kylin-autopilot
BINARY   := bin/$(NAME)
GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.release=$(VERSION)'

.PHONY: build demo test test-browser test-live soak bench lint install package clean help
.DELETE_ON_ERROR:

build: ## build the static binary, bin/kylin-autopilot
	$(GO_BUILD) -o $(BINARY) ./cmd/$(NAME)

demo: build ## see a whole run on a simulated Kylin
	@$(BINARY) demo

test: ## run the tests
	go test ./...

test-browser: ## test the report in headless Chromium (needs chromium)
	BROWSER_TESTS=1 go test ./agent/view/report/... ./agent/view/web/...

test-live: ## test against a real Kylin (needs the KYLIN_LIVE_* variables)
	go test ./agent/internal/live -count=1 -timeout 0 -v

soak: ## check the safety rules on 2,500 simulated histories (about ten minutes on two cores)
	go test ./agent/internal/simulation -run Soak -timeout 0 -v -histories 2200 -sites 300

bench: ## measure speed and memory against their goals
	go test ./agent/internal/bench -timeout 0 -v -goals

lint: ## run go vet and golangci-lint
	go vet ./...
	$(GOLANGCI_LINT) run ./...

# A real file, so that `sudo make install` after `make` does not need Go.
$(BINARY): go.mod go.sum $(shell find cmd agent kylinapi jobs -type f)
	$(GO_BUILD) -o $@ ./cmd/$(NAME)

# $(call stage,BINARY,DESTDIR,PREFIX) lays out an installation that every user can read, whatever the umask.
define stage
set -e; umask 022; to="$2$3"; \
mkdir -p "$$to/bin" "$$to/lib/systemd/system" "$$to/share/$(NAME)" "$$to/share/doc/$(NAME)/docs" \
	"$$to/share/bash-completion/completions" "$$to/share/zsh/site-functions" "$$to/share/fish/vendor_completions.d"; \
install -m 755 $1 "$$to/bin/$(NAME)"; \
for unit in systemd/*; do \
	sed 's|/usr/share/|$3/share/|; s|/usr/bin/|$3/bin/|' $$unit > "$$to/lib/systemd/system/$${unit##*/}"; \
done; \
install -m 644 configs/autopilot.ini configs/alerts.yml "$$to/share/$(NAME)"; \
install -m 755 packaging/setup.sh "$$to/share/$(NAME)"; \
install -m 644 LICENSE *.md "$$to/share/doc/$(NAME)"; \
cp -R docs/. "$$to/share/doc/$(NAME)/docs"; \
chmod -R a+rX "$$to/share/doc/$(NAME)"; \
$(BINARY) completion bash > "$$to/share/bash-completion/completions/$(NAME)"; \
$(BINARY) completion zsh > "$$to/share/zsh/site-functions/_$(NAME)"; \
$(BINARY) completion fish > "$$to/share/fish/vendor_completions.d/$(NAME).fish"
endef

install: $(BINARY) ## install under DESTDIR and PREFIX (/usr/local)
	$(call stage,$(BINARY),$(DESTDIR),$(PREFIX))

package: $(ARCHES:%=package-%) ## make tar, deb and rpm files in dist/, for each of ARCHES (needs GNU tar)

package-%: $(BINARY)
	rm -rf dist/$*
	GOOS=linux GOARCH=$* $(GO_BUILD) -o dist/$*/$(NAME) ./cmd/$(NAME)
	$(call stage,dist/$*/$(NAME),dist/$*/tar,/usr/local)
	$(call stage,dist/$*/$(NAME),dist/$*/package,/usr)
	tar --owner=0 --group=0 -czf dist/$(NAME)_$(VERSION)_linux_$*.tar.gz -C dist/$*/tar/usr/local bin lib share
	ARCH=$* VERSION=$(VERSION) $(NFPM) package --config packaging/nfpm.yml --packager deb --target dist
	ARCH=$* VERSION=$(VERSION) $(NFPM) package --config packaging/nfpm.yml --packager rpm --target dist
	rm -rf dist/$*

clean: ## remove bin/ and dist/
	rm -rf bin dist

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' Makefile
