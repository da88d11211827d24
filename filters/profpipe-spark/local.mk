noinst_SCRIPTS = profpipe-spark
if INSTALL_SPARK_JOB
bin_SCRIPTS = profpipe-spark
endif
dist_man_MANS += man/profpipe-spark.1
EXTRA_DIST += filters/profpipe-spark/profpipe-spark.py
CLEANFILES += profpipe-spark

profpipe-spark: filters/profpipe-spark/profpipe-spark.py Makefile
	$(AM_V_GEN)sed 's/[@]VERSION@/$(VERSION)/' $(srcdir)/filters/$@/$@.py >$@ && chmod +x $@
