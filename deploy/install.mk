# make install, make uninstall       under DESTDIR and PREFIX
# make dist                          a source archive of HEAD, in build/
# make deb                           Debian packages of HEAD, in build/deb/
# make wheel                         a manylinux wheel of HEAD, in build/wheel/
# make test-clean-machine RUN=...    runs one command on a new Debian that has only git and make;
#                                    DEBIAN=11 or 13 chooses its version, and KEEP=FOLDER keeps it
# make test-debians                  the demo, the wheel and each other's episodes on Debian 11, 12 and 13

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
MANDIR ?= $(PREFIX)/share/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
SYSCONFDIR ?= $(if $(filter /usr /usr/ /usr/local /usr/local/,$(PREFIX)),,$(PREFIX))/etc
RUN ?= make demo
DEBIAN ?= 12

.PHONY: install uninstall dist deb wheel test-clean-machine test-debians

# Every installed file but the manual, each as a call of one of the $(1)_ functions below.
define installed_files
	$(foreach program,$(2),$(call $(1)_copy,$(program),$(BINDIR)/$(notdir $(program)),755))
	$(call $(1)_copy,$(LIBRARY).0,$(LIBDIR)/libsimtrace.so.0,644)
	$(call $(1)_link,libsimtrace.so.0,$(LIBDIR)/libsimtrace.so)
	$(call $(1)_copy,client/lib/simtrace.h,$(PREFIX)/include/simtrace.h,644)
	$(call $(1)_fill,deploy/simtrace.pc.in,$(LIBDIR)/pkgconfig/simtrace.pc)
	$(call $(1)_fill,deploy/systemd/simtraced.service.in,$(UNITDIR)/simtraced.service)
	$(call $(1)_fill,deploy/systemd/simtrace-web.service.in,$(UNITDIR)/simtrace-web.service)
	$(call $(1)_settings,deploy/simtraced.conf,$(SYSCONFDIR)/simtrace/simtraced.conf)
	$(call $(1)_settings,deploy/simtrace-web.conf,$(SYSCONFDIR)/simtrace/simtrace-web.conf)
	$(call $(1)_copy,deploy/systemd/users.conf,$(PREFIX)/lib/sysusers.d/simtrace.conf,644)
	$(call $(1)_copy,deploy/completion/simtrace.bash,$(PREFIX)/share/bash-completion/completions/simtrace,644)
	$(call $(1)_link,simtrace,$(PREFIX)/share/bash-completion/completions/simtraced)
	$(call $(1)_copy,deploy/completion/_simtrace,$(ZSHDIR)/_simtrace,644)
	$(call $(1)_copy,deploy/completion/simtrace.fish,$(PREFIX)/share/fish/vendor_completions.d/simtrace.fish,644)
	$(call $(1)_link,simtrace.fish,$(PREFIX)/share/fish/vendor_completions.d/simtraced.fish)
endef

define newline


endef

fill_in = sed -e '/^@SANDBOX@$$/{r deploy/systemd/sandbox.conf' -e 'd}' \
              $(foreach name,PREFIX BINDIR LIBDIR SYSCONFDIR VERSION,-e 's|@$(name)@|$($(name))|g') $(1)
install_copy = install -D -m $(3) $(1) '$(DESTDIR)$(2)'$(newline)
install_fill = $(fill_in) | install -D -m 644 /dev/stdin '$(DESTDIR)$(2)'
install_link = ln -sf $(1) '$(DESTDIR)$(2)'
install_settings = test -e '$(DESTDIR)$(2)' || install -D -m 644 $(1) '$(DESTDIR)$(2)'
uninstall_copy = rm -f '$(DESTDIR)$(2)'$(newline)
uninstall_fill = $(uninstall_copy)
uninstall_link = $(uninstall_copy)
uninstall_settings = ! cmp -s $(1) '$(DESTDIR)$(2)' || rm '$(DESTDIR)$(2)'

# A library in a system folder is found through the loader's cache.
refresh_loader = $(if $(DESTDIR),,$(if $(filter /usr/%,$(LIBDIR)),[ "$$(id -u)" -ne 0 ] || /sbin/ldconfig))

# systemd and pkg-config would misread anything else.
check_prefix = @printf '%s\n' '$(PREFIX)' | grep -qx '/[[:alnum:]/._+@-]*' || { echo "PREFIX must be an \
    absolute path of letters, digits and /._+@-, such as $$HOME/.local. It is: $(PREFIX)" >&2; exit 2; }

install: all
	$(check_prefix)
	$(call installed_files,install,$(PROGRAMS))
	deploy/manual/write.sh $(BUILD)/bin '$(DESTDIR)$(MANDIR)/man1' $(VERSION)
	$(refresh_loader)

# Recordings, edited settings and the system user stay.
uninstall:
	$(check_prefix)
	$(call installed_files,uninstall,$(sort $(notdir $(PROGRAMS)) simtrace-import simtrace-fetch simtrace-play simtrace-web))
	rm -f '$(DESTDIR)$(MANDIR)'/man1/simtrace.1 '$(DESTDIR)$(MANDIR)'/man1/simtraced.1 \
	    '$(DESTDIR)$(MANDIR)'/man1/simtrace-*.1
	$(refresh_loader)

SOURCE_ARCHIVE := build/simtrace-$(VERSION).tar.gz

dist:
	@test -e .git || { echo "This needs a git clone, and this folder is not one." >&2; exit 2; }
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	@mkdir -p build
	git archive --prefix=simtrace-$(VERSION)/ --output=$(SOURCE_ARCHIVE) HEAD

deb: dist
	@deploy/install-deps.sh build web deb
	deploy/build-debs.sh $(SOURCE_ARCHIVE) $(VERSION) build/deb

CLEAN_MACHINE := deploy/clean-machine.sh $(if $(KEEP),-k '$(KEEP)')

# A wheel needs a glibc as new as its builder's, so the oldest Debian builds it.
wheel:
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	@rm -rf build/wheel && mkdir -p build/wheel
	$(CLEAN_MACHINE) -d 11 -o build/wheel 'deploy/build-wheel.sh /srv/out'
	@ls build/wheel/*.whl

test-debians: wheel
	deploy/debians/run.sh build/wheel/*.whl build/debians

# Through the environment and unexpanded, so that the command may hold any quotes and dollars.
unexport RUN
test-clean-machine: export CLEAN_MACHINE_COMMAND := $(value RUN)
test-clean-machine:
	$(CLEAN_MACHINE) -d $(DEBIAN) "$$CLEAN_MACHINE_COMMAND" $(FILES)
