bin_PROGRAMS += profpipe
dist_man_MANS += man/profpipe.1 man/profpipe-stream.5 man/profpipe.7 man/profpipe-figures.7
profpipe_SOURCES = \
	filters/profpipe/builds.c \
	filters/profpipe/builds.h \
	filters/profpipe/command.c \
	filters/profpipe/command.h \
	filters/profpipe/compiler_flags.c \
	filters/profpipe/compiler_flags.h \
	filters/profpipe/inputs.c \
	filters/profpipe/inputs.h \
	filters/profpipe/pipeline.c \
	filters/profpipe/pipeline.h \
	filters/profpipe/plan.c \
	filters/profpipe/plan.h \
	filters/profpipe/profpipe.c \
	filters/profpipe/recorder.c \
	filters/profpipe/recorder.h \
	filters/profpipe/survey_inputs.c

EXTRA_DIST += filters/profpipe/completion.bash
completiondir = $(datadir)/bash-completion/completions
installed_names = for program in $(bin_PROGRAMS); do echo $$program; done | sed '$(transform)'

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	for name in $$($(installed_names)); do \
	    $(INSTALL_DATA) $(srcdir)/filters/profpipe/completion.bash \
	        '$(DESTDIR)$(completiondir)'/$$name || exit; \
	done

uninstall-local:
	for name in $$($(installed_names)); do rm -f '$(DESTDIR)$(completiondir)'/$$name; done
