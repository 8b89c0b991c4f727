# simtrace-web, with the page's files and, if there is one, the WebAssembly player built in.

SITE_FILES := $(sort $(wildcard client/web/page/*.*))
SITE_PLAYER := $(WEB_PLAYER)
SITE := $(BUILD)/generated/client/web/site.inc

# So that the site is also made again when a file has gone.
$(SITE).list: FORCE
	@$(call write_if_changed,$(SITE_FILES) $(SITE_PLAYER))

$(SITE): $(SITE_FILES) $(SITE_PLAYER) $(SITE).list deploy/embed-folder.sh
	@deploy/embed-folder.sh client/web/page $(SITE_FILES) > $@
	@$(if $(SITE_PLAYER),deploy/embed-folder.sh $(patsubst %/,%,$(dir $(SITE_PLAYER))) $(SITE_PLAYER) >> $@)

$(BUILD)/objects/client/web/gateway/program/static_files.o $(BUILD)/tidy/client/web/gateway/program/static_files.ok: $(SITE)

$(BUILD)/bin/simtrace-web: $(call objects,$(GATEWAY_SOURCES)) $(ARCHIVES)
	$(call link,$(GATEWAY_LIBS))
