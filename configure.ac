AC_PREREQ([2.69])
AC_INIT([profpipe], [0.1.0])
AC_CONFIG_SRCDIR([schemas/records.def])
AC_CONFIG_AUX_DIR([.build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE

PKG_CHECK_MODULES([LIBRARIES], [zlib libelf libdw capstone libzstd libmd])
AC_SEARCH_LIBS([cplus_demangle], [iberty], [],
               [AC_MSG_ERROR([libiberty is missing (Debian: libiberty-dev)])])
AC_SEARCH_LIBS([ZydisDecoderDecodeInstruction], [Zydis], [],
               [AC_MSG_ERROR([Zydis 4 is missing (Debian: libzydis-dev)])])
AC_SEARCH_LIBS([pow], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_HEADER([elfutils/debuginfod.h], [],
                [AC_MSG_ERROR([debuginfod.h is missing (Debian: libdebuginfod-dev)])])

AM_CONDITIONAL([CAN_RECORD], [test "$host_cpu" = x86_64 || test "$host_cpu" = aarch64])
AM_CONDITIONAL([RECORD_X86_64], [test "$host_cpu" = x86_64])

AC_ARG_WITH([spark], [AS_HELP_STRING([--without-spark], [do not install the Spark job])])
AM_CONDITIONAL([INSTALL_SPARK_JOB], [test "$with_spark" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
